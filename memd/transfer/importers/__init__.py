"""Reading the stores of other tools. Nothing here changes them."""
