"""English wording. Forms are built from the closed classes of the grammar, and name no subject matter."""

_DETERMINER = r"(?:the|an?|this|that|these|those|my|our|your|his|her|its|their|some|any|all|every|each|no)"
_PRONOUN = r"(?:i|we|you|he|she|it|they|there)"
_PREPOSITION = r"(?:in|on|at|to|of|for|from|with|by|about|as|into|through|after|before)"
_AUXILIARY = r"(?:is|are|was|were|has|have|had|does|did|will|would|can|could|should|must|may|might)(?:n'?t)?"
_WH = r"(?:what|when|where|why|who|which|how|whether|if)"
_ADVERB = r"(?:(?:always|never|only|all|also|now|just|still|\w+ly)~){0,2}"
# A verb in its bare form, told by what it is not.
_VERB = rf"""(?!(?:{_DETERMINER}|{_PRONOUN}|{_PREPOSITION}|{_AUXILIARY}|{_WH}|and|or|but|so|then|mind|been|seen|got)\b
    |\w*(?:[^\Wsu]s|[^\We]ed|\w\wing)\b)[a-z][a-z'-]*\b(?!~{_AUXILIARY}\b)"""
_PROJECT = r"(?:repo|repository|project|code~?base|monorepo)"
_HERE = rf"(?:in|for|across|throughout)~(?:this|our)~{_PROJECT}"
_RULE = r"(?:rule|convention|preference|policy|instruction|guideline)s?"
_YOU = r"""(?:(?:can|could|would|will)~you~|i(?:~want|~need|~would~like|'d~like)~you~to~
    |you~(?:should|must|need~to|have~to)~|make~sure~(?:to|you)~|be~sure~to~)"""
_IT = r"(?:(?:this|that|it)~)?"
# The word's own letters between its ends, in any order, which covers its usual typos.
_REMEMBER = r"r(?=\w{0,3}m)[aeimnb]{3,8}re?"

# Words that open a clause and add nothing.
FILLER = r"""(?:and|also|but|so|then|oh|ok|okay|hey|no|yes|yeah|well|please|pls|plz|just|btw|by~the~way|fyi|actually
    |again|anyway|thanks|ps|note~that|(?:note|important)(?=:)|(?:one|another)~(?:more~|last~)?thing(?!~to))\b"""

# Asking to have something remembered. These words are left out of the memory.
REMEMBER = rf"""\b{_YOU}?(?:please~)?(?:always~)?(?:{_REMEMBER}|memori[sz]e|never~forget
    | (?:make|take)~a~(?:mental~)?note(?:~of)?(?=~th|:) | (?:note|write|jot)~{_IT}down(?=~that|:)
    | (?:save|store|add|commit|put)~{_IT}(?:to|in|into)~(?:your~(?:\S+~)?memory|memory(?=:|~that))
    | commit~{_IT}to~memory | (?:save|store)~(?:this|that)~(?:as~an?~)?{_RULE}(?=:)
    | (?:a~)?(?:note|keep|save)~{_IT}for~(?:the~future|future~\w+|next~time|later(?=:))
    | for~future~reference | (?:things?|something)~to~{_REMEMBER}(?:~is)?
    | (?:a~)?(?:new|standing|permanent)~{_RULE}(?=(?:~{_HERE})?[:,])
    | make~(?:this|that|it)~a~(?:standing|permanent)~{_RULE})\b"""
# Said as often of the task at hand as of the future.
REMIND = rf"""\b{_YOU}?(?:(?:keep|bear)~{_IT}in~mind|(?:don'?t|do~not)~forget|for~the~record
    |(?:save|note|record)~(?:this|that)(?:~\w+)?(?=:))\b"""
# What stands between such words and the thing itself.
POINTER = rf"""(?=~[a-z])(?:~(?:this|that|it|these|those|the~following|the~above|(?:all~)?of~th\w+|a~few|two|three)
        (?:~(?:\d+|two|three|four|five|few))?(?:~(?:things?|points?|facts?|notes?|one|{_RULE}))?
        (?=~?[:,.!?—–-]|$|~(?:for|in|from|going|please)\b))?
    (?:~(?:for~(?:later|good|me|next~time|the~future|future~\w+)|from~now~on|going~forward|please|globally
        |{_HERE}|(?:in|for|across)~(?:all|every)~(?:\w+~)?(?:project|repo|session|conversation|chat)s?)
        (?=~?[:,.!?—–-]|$|~that\b)){{0,2}}
    (?:~that\b(?!~\w+~(?:from~(?:last|yesterday|earlier)|(?:we|you|i)~(?:\w+ed|had|saw))\b))?"""
# After a bare "remember": a whole clause, where the name of a thing would describe a feature.
CLAUSE = rf"""(?:i|we|you|always|never|don'?t|do~not|not~to)\b
    | (?:(?!(?:that|{_WH})\b)\S+~){{1,6}}(?:{_AUXILIARY}|(?:use|need|live|run|goe|require)s)\b"""
# After it: the past, or the name of a control.
RECOLLECTION = rf"(?:{_WH}|me|about)\b(?![^,]*,~{_ADVERB}{_VERB})|(?:the~)?(?:last~)?time\b"
ERRAND = r"to~"
HABIT = r"\b(?:always|never|every|whenever|each|any~?time|from~now~on|(?:before|after|when)~\w+ing)\b"
# Just ahead of it: the verb has a subject or is a name, so nobody is being asked.
GOVERNED = rf"\b(?:{_DETERMINER}|{_PRONOUN}|{_PREPOSITION}|{_AUXILIARY}|not|\w+n'?t|cannot|\w+'ll|\w+ly|or)\W*$"
JOINED = r"\b(?:and|but|so|also|then|please|pls)~$"
# What a program is to do.
FEATURE = rf"""\b(?:(?<!\bi~)(?<!\bwe~)(?<!\byou~)(?:should|shall|may|needs~to|has~to)|(?:the|a)~users?
    |(?:make|let|have|want)~(?:it|the~\w+)~{_VERB})\b|^(?:it|they)\b"""

FROM_NOW = rf"""\b(?:from~(?:now|here|today|this~point)~(?:on(?:wards?|~out)?|forward)|henceforth
    | (?:going|moving)~forwards?(?=[,:.!]|$|~(?:i|we|you)\b|~{_VERB})
    | (?:^|(?<=[,;]~)|(?<=and~)|(?<=also~)|(?<=but~)|(?<=so~))in~(?:the~)?future
        (?=,?~(?:please|always|never|don'?t|do~not|{_YOU}|{_VERB}~))
    | (?:in|for)~(?:all~)?future~(?:session|conversation|chat)s)\b"""
# An order to the agent, or a rule for "us".
ADDRESSED = rf"""(?:(?:{_WH}|whenever|every~time|{_PREPOSITION})\b[^,]{{1,120}},~)?
    (?:{_YOU}|(?:we|you)\b|i(?:~want|~prefer|'d~like)\b(?!~to)|(?:all|every|no)\b|(?:when|whenever|if)~(?:i|you|we)\b
    |{_ADVERB}{_VERB})"""

# A standing statement, from the start of a clause.
STANDING = rf"""(?:{_HERE},?~)?(?:
      (?:we|i)~{_ADVERB}(?:use|prefer|(?:don'?t|do~not|no~longer)~(?:use|allow))\b(?!~(?:this|that|it|the|option)\b)
    | (?:we|i)~(?:always|never|usually|generally|normally)~{_VERB}
    | (?:we|(?:our|the)~team)(?:'ve|~have|~has)?~{_ADVERB}(?:decided~(?:to|on|that|not|against)|agreed~(?:on|that|not)
        |chose|(?:switched|moved|migrated)~(?:from|to))\b
    | (?:our~\w+|(?:this|the)~{_PROJECT})~{_ADVERB}(?:uses|follows|requires)\b
    | (?:(?:our|my|the)~(?:\w+~)?)?{_RULE}(?:~here)?(?::|~is~(?:to|that)\b)
    | (?:\S+~){{1,6}}(?:must|should)~(?:always|never)\b | (?:all|every)~(?:\S+~){{1,4}}must\b
    | (?:don'?t|do~not|use|avoid|prefer)~[^,]{{1,80}}~{_HERE}[.!]?$ )"""
# One that may as well belong to the specification of a task.
ABSOLUTE = rf"""(?:(?:when|before|after)~[^,]{{1,80}},?~)?{_YOU}?
        (?:always|never(?:~ever)?|(?:don'?t|do~not)~ever)~{_VERB}
    | (?:whenever|(?:every|each|any)~?time)~you\b[^,]{{1,90}},~{_VERB}"""
# An instruction on how to work, which is a rule if it has to be given again.
INSTRUCTION = rf"""(?:{_YOU}|let'?s~|can~we~)?(?:(?:don'?t|do~not|not|never|always|only)~{_VERB}|(?:stop|avoid)~\w+ing\b
    |(?:use|prefer|avoid|no~more)~) | i~(?:don'?t|do~not)~(?:want|like)\b
    | {_VERB}.{{1,60}}~(?:instead~of|rather~than)~"""
NEGATION = r"\b(?:not|no|never|cannot|\w+n't|dont|avoid|stop|without|forbidden)\b"
CONTRAST = r"\b(?:instead~of|rather~than)\b"
# Words that need the conversation to be understood.
DEICTIC = rf"\b(?:it|them|yet|(?:this|these|those)(?!~{_PROJECT})|that(?=\W*$))\b"
# For this task only.
PASSING = r"""\b(?:for~now|for~the~moment|right~now|this~(?:time|once)
    |(?:before|when)~you(?:'re|~are)?~(?:finish|done)\w*
    |(?:for|in)~this~(?:one|task|pr|change|session|chat|conversation|run|case))\b"""
# Supposed, doubted or someone else's.
UNMEANT = r"""\b(?:what~if|suppose|imagine|pretend|let'?s~say|maybe|perhaps|wonder\w*|not~sure|according~to
    |(?<!\bi~)(?<!\bwe~)(?:says?|said|saying|wrote|reads|told~(?:me|us)))\b"""
QUESTION = (
    rf"(?:(?:why|how|what)~)?(?:is|are|does|did|should|do(?=~(?:you|we|i)\b))~{_PRONOUN}\b|(?:why|how)~{_AUXILIARY}\b"
)
POLITE = r"(?:can|could|would|will)~you\b"
BEGGING = r"\b(?:please|pls|plz|you)\b"
WITHDRAWAL = r"""(?:(?:scratch|forget|ignore|disregard|cancel)~(?:all~)?(?:that|it|what~i)
        (?=\W*$|,|~(?:just|said|rule|last))
    |never~?mind|nvm|kidding|jk|i~take~(?:that|it)~back|(?:don'?t|do~not)(?=\W*$|~(?:remember|save)~(?:that|it)))\b"""
AMENDMENT = r"""(?:o+ps|wait(?=[,.!]|~no)|i~meant|make~that|correction(?=:)|on~second~thoughts?|i~changed~my~mind
    |actually,?~(?:no|not|don'?t|.{1,80}~instead))\b"""

# A whole clause that leaves its rule still to come.
CONDITION = r"(?:when|whenever|if|unless|before|after|(?:every|each|any)~?time)\b.*"
# A clause that turns to the task at hand.
TASK = rf"""(?:now|{POLITE}|let'?s|go~ahead|help~me|fix|implement|continue|thanks?|(?:ok|okay|right)(?=\?)
    |{_VERB}~(?:this|these)\b(?!~{_PROJECT}))\b"""
# An order to make something, so that what follows describes it.
COMMISSION = rf"(?:{_YOU}|let'?s~)?(?:implement|(?:write|create|build|make|add|generate|design|draft)~(?:me~)?an?)\b"
_TEXT = r"""(?:page|article|post|text|doc\w*|readme|e?mail|message|prompt|log|output|error|trace|spec\w*|requirement
    |ticket|issue|transcript|note|guide|draft|comment|feedback|paragraph|snippet|excerpt|file|repl(?:y|ie)|answer)s?"""
# Words that present a text to be worked on.
MATERIAL = rf"""\b(?:translate|proofread|rephrase|reword|summari[sz]e|tl;?dr|pasted?|copied|below|above|the~following
    | (?<!\bin~)(?:this|these)~(?:\S+~){{0,2}}{_TEXT} | (?:here|this)(?:'s|~is|~are)~(?:what|{_DETERMINER}|\w+'s)
    | (?:got|get|found|received|see|saw|read|review|check|explain|rewrite|improve|of|at|about|on|to|is)~(?:this|these)
        (?=\W*$|~(?:from|in|on|for|out|when|true|right|correct)\b)
    | (?:says?|said|wrote|reads|sent~\w+|{_TEXT})(?=:|$))\b"""
REASON = r"(?:because|since|otherwise|that~way|the~reason|it|it's|they|use~.{1,60}~instead|instead)\b"

EVERYWHERE = r"""\b(?:(?:in|for|across|on)~(?:all|any|every)~(?:of~)?(?:my~|our~)?(?:other~)?(?:project|repo)\w*
    | across~(?:my~)?(?:projects|repos) | (?:^|(?<=remember~)|(?<=this~)|(?<=that~)|(?<=applies~)|(?<=,~))globally
    | global~(?:rule|preference|memory))\b"""
# A rule is about talking to the user if it has a word of TALK and one of MANNER, and none of WORK.
TALK = r"\b(?:answers?|repl(?:y|ies)|responses?|respond|talk|speak|explanations?|(?:to|with)~me|^be(?=~\w+\W*$))\b"
MANNER = r"""\b(?:english|chinese|mandarin|japanese|korean|french|german|spanish|portuguese|italian|russian|ukrainian
    |language|spelling|tone|short\w*|brief\w*|concise\w*|terse\w*|verbose|detailed|sentences|formal\w*|casual\w*|blunt\w*
    |polite\w*|emojis?|jargon)\b"""
WORK = rf"""\b(?:here|{_PROJECT}|prs?|commits?|comments?|issues?|tickets?|docs?|api|endpoints?|server|errors?|logs?
    |app|bot|users?|customers?|e?mails?|an?~(?:\w+~){{0,2}}(?:answer|reply|response))\b"""
NAME = r"\b(?:(?:call|address)~me~(?!when|if|after|before|on|at|back|out)|my~name~is~)"

DECISION = r"\b(?:decided|decision|agreed|chose|switched|moved|migrated)\b"
PREFERENCE = r"\b(?:prefer\w*|i~(?:\w+~)?(?:like|hate|dislike|want)|call~me|answers?|repl(?:y|ies)|respond)\b"
CONSTRAINT = r"\b(?:never|must|don'?t|do~not|cannot|can't|forbidden)\b"
WORKFLOW = r"\b(?:before|after|whenever|every~time|then)\b"
CONVENTION = r"\b(?:always|uses?|should|convention|follows?|write|name|keep|put|all|every)\b"

CORRECTION = r"""
      ^(?:no+|nope|nah|wrong)[,.!—\ -]+(?:no\b|not~(?!now|yet|really|today)|i~(?:said|meant|asked|want)|that|it'?s
    |it~should|you|don'?t~(?!worry|bother)|use|we~(?:use|don)|the~other)
    | ^(?:wrong|incorrect|not~(?:that|quite|like~that|what~i))\b
    | \b(?:that|this)(?:'?s|~is|~was)~(?:still~|just~|all~|completely~)?(?:wrong|incorrect|backwards
        |not~(?:it|right|correct|what|how|the~(?:right|one)))\b
    | \b(?:that|this)~isn'?t~(?:it|right|correct|what~i) | \bnot~what~i~(?:asked|meant|wanted|said)
    | \bi~(?:already~|just~)?(?:told~you|asked~you~(?:not~)?to|(?:didn'?t|never)~(?:ask|say|tell~you))
    | ^i~(?:said|meant)\b | \byou(?:'re|~are)~(?:wrong|mistaken) | \byou~(?:\w+~){1,3}(?:the|it)~wrong\b
    | (?<!if~)\byou(?:'ve)?~(?:just~)?(?:broke|misunderstood|misread|forgot|missed|ignored|shouldn'?t~have
        |were(?:n'?t|~not)?~supposed)
    | \bwhy~did~you~(?:delete|remove|change|touch) | ^(?:undo|revert)~that\b
        | ^(?:that|your~\w+)~(?:didn'?t|doesn'?t|did~not)~(?:work|fix)
"""
