import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.text.secrets import kinds, mask

# Tokens are put together here so that no scanner takes them for real.
NOISE = "a1B2c3D4" * 5
BEGIN, END = (f"-----{word} RSA PRIVATE " + "KEY-----" for word in ("BEGIN", "END"))
TOKENS = [
    ("aws-key", "AK" + "IA" + NOISE[:16].upper()),
    ("github-token", "gh" + "p_" + NOISE),
    ("github-token", "github" + "_pat_" + NOISE),
    ("gitlab-token", "gl" + "pat-" + NOISE),
    ("slack-token", "xo" + "xb-1234-" + NOISE),
    ("google-key", "AI" + "za" + NOISE),
    ("stripe-key", "sk" + "_live_" + NOISE),
    ("npm-token", "np" + "m_" + NOISE),
    ("pypi-token", "py" + "pi-Ag" + NOISE),
    ("api-key", "s" + "k-ant-api03-" + NOISE),
    ("api-key", "h" + "f_" + NOISE),
    ("cloud-key", "LT" + "AI" + NOISE[:20]),
    ("jwt", "ey" + f"J{NOISE}.{NOISE}.{NOISE}"),
    ("private-key", f"{BEGIN}\n{NOISE}\nab==\n{END}"),
    ("private-key", f"{BEGIN}\\n{NOISE}\\n{END}"),
]
IN_CONTEXT = [
    ("private-key", "{}\nThe rest stays.", f"{BEGIN}\nProc-Type: 4,ENCRYPTED\n\n{NOISE}\nab=="),
    ("bearer-token", "curl -H 'Authorization: Bearer {}' x", NOISE),
    ("bearer-token", "Authorization: token {}", NOISE),
    ("basic-auth", "Authorization: Basic {}", base64.b64encode(b"me:hunter2").decode()),
    ("cookie", "Cookie: {} was sent", f"theme=dark; session={NOISE}"),
    ("webhook", "https://hooks.slack.com/services/{}", f"T0/B0/{NOISE}"),
    ("url-password", "postgres://app:{}@db:5432/app", "p@ss"),
    ("url-password", "redis://:{}@cache", "swordfish"),
    ("url-password", "redis://app:{}@cache", "Monkey1"),
    ("url-password", "redis://app:{}@cache", "hockey"),
    ("password", "DB_PASSWORD={}", "Password1"),
    ("password", "mysql -u root -p{} db", "mypass2"),
    ("password", "mysql -u root -p{} app", "hunter2"),
    ("password", "sshpass -p '{}' ssh host", "two words"),
    ("password", "docker login -u me -p {}", "swordfish"),
    ("password", "redis-cli -h cache -a {}", "swordfish"),
    ("password", "curl -u me:{} host", "swordfish"),
    ("password", "tool --password {} --fast", "swordfish"),
    ("password", "tool --password={} --fast", "swordfish"),
    ("password", "CREATE USER a IDENTIFIED BY '{}';", "swordfish"),
    ("password", "export PGPASSWORD={}", "swordfish"),
    ("password", "DB_PASS={}\nDB_PORT=1", "a&b(c)#1"),
    ("password", "Server=db;Pwd={};Port=1", "hunter2"),
    ("password", "db:\n  password: {}\n", "swordfish"),
    ("password", '{{"password": "{}", "a": 1}}', 'say \\"hi\\" twice'),
    ("password", '{{\\"password\\": \\"{}\\"}}', "hunter2"),
    ("password", 'password: str = "{}"', "swordfish"),
    ("password", "user: admin / pass: {}", "hunter2"),
    ("password", "The password is {}.", "4821"),
    ("password", "**Password:** {}", "hunter2"),
    ("password", "the staging password is {}", "hunter2!"),
    ("password", "The password for the admin user is {}.", "swordfish"),
    ("password", "Log in with password {}, then wait.", "Tr0ub4dor"),
    ("password", "测试库的密码是{}，别外传", "hunter2"),
    ("password", "密码：{}", "123456"),
    ("password", "口令改成了“{}”", "swordfish"),
    ("secret", "aws_secret_access_key = {}", f"{NOISE}/+x"),
    ("secret", "https://host/a?token={}&page=2", NOISE),
    ("secret", "x-api-key: {}", NOISE),
    ("secret", 'config["clientSecret"] = "{}"', "swordfish"),
    ("secret", "tool --token {}", NOISE),
    ("secret", "My API key is {}.", NOISE),
    ("secret", "令牌为 {}。", NOISE),
    ("secret", "MAPS_KEY={}", NOISE),
    ("secret", "İ: aws configure set aws_secret_access_key {}", NOISE),
    ("secret", "秘钥用这个 {}", NOISE),
    ("url-password", "mysql://app:{}@db/app", "Qr7/u+2"),
    ("url-password", "app:{}@tcp(db:3306)/app", "swordfish"),
    ("url-password", "amqp://app:{}@mq/app", "a/7@b#2"),
    ("password", 'variable "password" {{\n  type = string\n  default = "{}"\n}}', "swordfish"),
    ("password", "DB_PASSWORD={}", "u7Rr[m2"),
    ("password", "<password>{}</password>", "swordfish"),
    ("password", "- name: DB_PASSWORD\n  value: {}", "swordfish"),
    ("password", "define('DB_PASSWORD', '{}');", "swordfish"),
    ("password", "machine host login me password {}", "swordfish"),
    ("password", "| user | password |\n|---|---|\n| ann | {} |", "Tr0ub4dor"),
    ("password", "use {} as the password", "Tr0ub4dor"),
    ("password", "password for the test box: {}", "Tr0ub4dor"),
    ("password", "账号 admin / {}", "Tr0ub4dor"),
]
ORDINARY = [
    "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b, run 123e4567-e89b-12d3-a456-426614174000.",
    'token = os.environ["TOKEN"]',
    "password = settings.db_password",
    "connect(user=user, password=password)",
    "save(password=password1); save(password=new_password2); save({password: newPassword1})",
    "def login(password: str, token: Token2 | None = None):",
    "PASSWORD=$DB_PASSWORD TOKEN=${TOKEN} API_KEY=<your-key> SECRET=$(cat file)",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "postgres://app:${PASSWORD}@db and https://host:8080/a@b and git@host:a/b",
    "Authorization: Bearer <token>, or use Bearer authentication and basic understanding",
    "the password is stored in Vault",
    "The password is required. The password is wrong. The token is base64-encoded.",
    "max_tokens: 600, token: 600, password_min_length: 12",
    '"password": "Enter your password"',
    "mysql -u root -p app; docker run -p 8080:80 mongo; docker login --password-stdin",
    "密码是保存在 Vault 里的，密码为 16 位，密码用 argon2id 哈希",
    "the task-runner-configuration-v2 branch and sk-learn-model-notes-2024",
    "gh" + "p_" + "x" * 36,
    f"A key begins with {BEGIN} and is kept in a file.",
    'token = sha256_digest; fetch(url, {credentials: "include"})',
    "PWD=/home/me/app2",
    "The secret is prod/db/login-2025. The token is ERC721-compliant. The API key is team-scoped-v3.",
    "Design token: color.accent300",
    "The cache key is 3f786850e387550fdab836ed7e6dc881.",
    "Fixed the token bug in 3f786850e387550fdab836ed7e6dc881de23001b",
    'password: "请输入6位密码"',
]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
@pytest.mark.parametrize("frame", ["Use {}.", "用{}登录", 'TOKEN="{}"'])
def test_a_token_is_known_by_its_shape(kind, token, frame):
    assert mask(frame.format(token)) == frame.format(f"[redacted:{kind}]")
    assert kinds(frame.format(token)) == [kind]


@pytest.mark.parametrize(("kind", "frame", "secret"), IN_CONTEXT, ids=[frame for _, frame, _ in IN_CONTEXT])
def test_a_secret_is_known_by_its_context(kind, frame, secret):
    masked = mask(frame.format(secret))
    assert masked == frame.format(f"[redacted:{kind}]")
    assert kinds(masked) == []


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


def test_kinds_are_distinct_and_in_order():
    assert kinds(f"password=hunter2 {TOKENS[0][1]} password=hunter3") == ["password", "aws-key"]


@given(st.lists(st.sampled_from([frame.format(secret) for _, frame, secret in IN_CONTEXT] + ORDINARY), max_size=5))
def test_secrets_are_masked_in_any_company_and_only_once(lines):
    masked = mask("\n".join(lines))
    assert not any(secret in masked for secret in (NOISE, "hunter2", "swordfish"))
    assert mask(masked) == masked


@pytest.mark.parametrize("space", ["\xa0", "\u3000"], ids=["no-break", "wide"])
def test_any_space_around_a_secret_is_read_as_a_plain_one_and_kept(space):
    for kind, frame, secret in IN_CONTEXT:
        typed = frame.replace(" ", space)
        assert mask(typed.format(secret)) == typed.format(f"[redacted:{kind}]")
