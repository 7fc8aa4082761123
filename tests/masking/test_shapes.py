"""What is hidden by its shape, and what only looks like it."""

import pytest

from ciwait.masking.shapes import without_credentials

RANDOM = "x7Kq2Lm9Zp4Rt8Vw1Bn6Yc3Hd5Jf0Gs2Ua7Ei"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("dial postgres://shop:{}@db:5432/shop failed", "hunter2"),
        ("redis://:{}@cache", "p@ss/w0rd"),
        ('{{"url":"amqp://app:{}@mq/","user":"a@b.c"}}', "s3"),
        ("shop:{}@tcp(db:3306)/shop", "hunter2"),
        ("host=db password={} sslmode=off", "hunter"),
        ("Server=db;Pwd={};", "hunter"),
        ("DB_PASSWORD={}", "hunter"),
        ('{{"password": "{}"}}', "two words"),
        ('{{"password":"{}","user":"ann"}}', "it's"),
        ('{{"password":"{}","user":"ann"}}', r"a\"b\u0026c"),
        (r'"{{\"password\":\"{}\",\"user\":\"ann\"}}"', "hunter2"),
        ("password='{}' user='ann'", 'a"b'),
        ("password: {}", "Hunter2!x"),
        ("Authorization: Bearer {}", RANDOM),
        ("Authorization: Basic {}", "c2hvcDpodW50ZXIy"),
        ("GET /x?api_key={}&page=2", "0123456789abcdef"),
        ("got {} from the cache", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("using {}", "AKIA" + "A1B2" * 4),
        *(("using {}.x", prefix + RANDOM) for prefix in ("ghp_", "sk_live_")),
        *(("using {}", prefix + RANDOM) for prefix in ("glpat-", "xoxb-", "sk-proj-")),
        ("-----BEGIN RSA PRIVATE KEY-----{}\n-----END RSA PRIVATE KEY-----", f"\n{RANDOM}\nab=="),
        ("-----BEGIN PRIVATE KEY-----{}\\n-----END PRIVATE KEY-----", f"\\n{RANDOM}\\nab=="),
        *(
            (f"{label}{{}}", "hunter")
            for label in ("DB_PASS: ", "SECRET_KEY_BASE=", "ENCRYPTION_KEY=")
        ),
        ("Cookie: {}", "session=abc; theme=dark"),
        ("cloning https://{}@git.example/shop", "hunter"),
        ('Get "http://10.0.0.7:8080/h?key={}&full=1": refused', "hunter"),
        ("started with --requirepass {} --port 80", RANDOM),
        ("token={}", "abc123"),
        ("{}", (RANDOM * 2)[:64]),
        ("{}\r\n", (RANDOM * 2)[:64]),
    ],
)
def test_a_credential_is_hidden_and_nothing_else(text, secret):
    assert without_credentials(text.format(secret)) == text.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        'password authentication failed for user "shop"',
        "missing password: DATABASE_PASSWORD",
        "Access denied (using password: YES)",
        "password=null password=${DB_PASSWORD} password=****",
        "invalid token: signature is invalid",
        "secret: db-credentials-v2, token: /var/run/secrets/token",
        "references non-existent secret key: password",
        "couldn't find key api-token in Secret shop/db",
        "Deployment/sk-learn-inference-server-7d9f8b6c5d",
        "docker://registry.example:5000/app@sha256:" + "ab12" * 16,
        "oci://registry.example/app:1.2@sha256:" + "ab12" * 16,
        "http://web:8080/users/a@example.com ssh://git@example.com/shop.git",
        "SyntaxError: Unexpected token: punctuation",
        "bearer authentication is required",
        "-----BEGIN PRIVATE KEY----- was expected",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert without_credentials(text) == text
