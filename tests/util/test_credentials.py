"""What counts as a credential. Tokens are put together here, so that no scanner takes this file for a leak."""

import base64
import io
import json
import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envbuild.util.credentials import is_allowed, secrets_in_command, variable_is_secret
from envbuild.util.credentials.content import scan, scan_file


def generated(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


HF = "hf_" + generated(34, string.ascii_letters)
AWS = "AKIA" + generated(16, string.ascii_uppercase + "234567")
HEX = generated(40, "0123456789abcdef")


def notebook(code, image=""):
    cell = {"cell_type": "code", "source": [code], "outputs": [{"data": {"image/png": image}}]}
    return json.dumps({"cells": [cell]}, indent=1)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("requirements.txt", "--extra-index-url https://me:hunter2@pypi.example/simple"),
        ("requirements.txt", f"lib @ git+https://{HEX}@git.example/lib"),
        ("pip.conf", "index-url = https://me:p%40ss@word@pypi.example/simple"),
        ("environment.yml", "  - https://conda.example/t/ab-1b2c3d4e-5f6a-4b8c-9d0e-1f2a3b4c5d6e/lab"),
        ("env.sh", f"export AWS_ACCESS_KEY_ID={AWS}"),
        ("env.sh", f"export AWS_SECRET_ACCESS_KEY={generated(40)}"),
        ("env.sh", "export DB_PASS=swordfish"),
        ("job.sbatch", f"wandb login {HEX}"),
        ("job.sbatch", f"python train.py --token {HEX}"),
        ("get.sh", "curl -sS -u me:hunter2 https://data.example/a"),
        ("get.sh", f'wget --header "Authorization: Bearer {generated(32)}" https://data.example/a'),
        ("Dockerfile", f"ENV WANDB_API_KEY={HEX}"),
        ("logins", "machine data.example login me password hunter2"),
        ("train.py", f'login("{HF}")'),
        ("train.py", f'wandb.login(key="{HEX}")'),
        ("train.py", f'os.environ["COMET_API_KEY"] = "{generated(25)}"'),
        ("train.py", f'api_key: str = "{HEX}"'),
        ("train.py", 'connect(user="me", password="hunter2")'),
        ("train.py", f'KEY = """-----BEGIN RSA PRIVATE KEY-----\n{generated(64)}'),
        ("config.yaml", "  password: swordfish"),
        ("config.json", f'"apiKey": "{generated(32)}",'),
        ("pip.conf", "index-url = https://bob:%24ecret9x@host/simple"),
        ("pip.conf", "index-url = https://bob:s3{cret9x@host/simple"),
        ("pip.conf", "index-url = https://bob:pa$sword9x@host/simple"),
        ("config.yaml", "password: 's3}cr<et9x'"),
        ("Dockerfile", f"ENV WANDB_API_KEY {HEX}"),
        ("gpu.dockerfile", 'env DB_PASSWORD \t"hunter22"'),
        ("env.csh", f"setenv WANDB_API_KEY {HEX}"),
        ("env.fish", f"set -gx WANDB_API_KEY {HEX}"),
        ("setup.sh", f"aws configure set aws_secret_access_key {generated(40)}"),
        ("env.sh", f'export WANDB_API_KEY="${{WANDB_API_KEY:-{HEX}}}"'),
        ("config.yaml", f"key: ${{oc.env:WANDB_API_KEY,{HEX}}}"),
        ("train.py", f'os.environ.setdefault("WANDB_API_KEY", "{HEX}")'),
        ("train.py", f"key = os.getenv('WANDB_API_KEY', default='{HEX}')"),
        ("train.py", 'os.environ.get("DB_PASSWORD", "hunter22")'),
        ("train.py", f'key = os.getenv("WANDB_API_KEY") or "{HEX}"'),
        ("train.py", f'parser.add_argument("--api-key", type=str, default="{HEX}")'),
        ("train.py", f'run(["train", "--token", "{HEX}"])'),
        ("train.py", f'V1EnvVar(name="WANDB_API_KEY", value="{HEX}")'),
        ("job.json", f'{{"name": "WANDB_API_KEY", "value": "{HEX}"}}'),
        ("job.yaml", f"- {{name: WANDB_API_KEY, value: {HEX}}}"),
        ("train.py", 'connect("host=db user=bob password=s3cr3tPw9")'),
        ("train.py", "connect('Server=db;UID=bob;PWD=s3cr3tPw9;Encrypt=yes')"),
        ("train.py", "    host=db password=s3cr3tPw9 user=bob"),
        ("train.py", f'os.system("WANDB_API_KEY={HEX} python a.py")'),
        ("train.py", f'get("https://data.example/a?token={HEX}")'),
        ("config.json", '"dsn": "host=db password=s3cr3tPw9"'),
        ("cluster.yaml", f"    client-key-data: {generated(200)}"),
        ("config.yaml", f"api_key: ${{oc.env:KEY,{HEX}}}"),
        ("config.yaml", "password: \"${oc.env:DB, 'hunter22'}\""),
        ("env.sh", f"export WANDB_API_KEY=${{1:-{HEX}}}"),
        ("train.py", f'api_key = os.environ.get("KEY", "{HEX}")'),
        ("train.py", f'CONFIG = {{"wandb": {{"project": "a", "key": "{HEX}"}}}}'),
        ("train.py", f'URL = "https://a.blob.example/c?sv=2022-11-02&sp=rw&sig={generated(42)}%2B%3D"'),
        ("train.py", 'requests.get(url, auth=("ml", "hunter2"))'),
        ("train.py", "session.auth = HTTPBasicAuth(user, 'hunter2')"),
        ("train.py", 'smtp.login("ml", "hunter2")'),
        ("push.sh", "docker login -u ml -p hunter2 registry.example"),
        ("push.sh", "helm registry login registry.example -p='hunter2'"),
        ("get.sh", "sshpass -p hunter2 scp a b"),
        ("get.sh", "mysqldump -u ml -phunter2 runs"),
        ("settings.xml", "<db><password>swordfish</password></db>"),
        ("app.config", f'<apiKey type="a">{HEX}</apiKey>'),
        ("compose.yaml", "POSTGRES_PASSWORD: swordfish\nPOSTGRES_USER: sword"),
        ("compose.yaml", f"MINIO_ROOT_PASSWORD: {HEX}\nMINIO_ROOT_USER: {HEX}"),
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_credential_is_found_with_its_line(name, line, encoding, newline):
    text = f"first\n\n{line}\nlast\n".replace("\n", newline)
    assert [finding.line for finding in scan(text.encode(encoding), name)] == [3]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("job.yaml", f"env:\n- name: WANDB_API_KEY\n  value: {HEX}"),
        ("job.yaml", 'env:\n- name: "DB_PASSWORD"  # staging\n  value: "swordfish"'),
        ("job.yaml", f"env:\n\n- value: {HEX}\n  name: WANDB_API_KEY"),
        ("job.json", f'{{\n  "name": "WANDB_API_KEY",\n  "value": "{HEX}"\n}}'),
        ("train.py", f'os.environ.setdefault(\n    "WANDB_API_KEY",\n    "{HEX}",\n)'),
        ("train.py", f'\nAPI_KEY = (\n    "{HEX}"\n)'),
        ("train.py", f'\napi_key: str = (  # ours\n    "{HEX}"\n    "{HEX}"\n)'),
        ("train.py", '\npassword = \\\n    "hunter22"'),
        ("config.yaml", f"\napi_key: >-\n  {HEX}"),
        ("config.yaml", f"wandb:\n  project: a\n  key: {HEX}"),
        ("config.toml", f'[tool.wandb]\nproject = "a"\nkey = "{HEX}"'),
        ("config.json", f'{{\n  "wandb_logger": {{\n    "key": "{HEX}"\n  }}\n}}'),
        ("push.sh", "podman login \\\n  -u ml \\\n  -p hunter2"),
        ("core-site.xml", f"<property>\n<name>fs.s3a.secret.key</name>\n<value>{HEX}</value>"),
        ("secret.yaml", "kind: Secret\ndata:\n  db: c3dvcmRmaXNo\n---\nkind: ConfigMap\ndata:\n  a: resnet50"),
        ("secret.yaml", "items:\n- stringData:\n    db: swordfish\n  kind: 'Secret'"),
        ("secret.json", '{"kind": "Secret",\n"data": {\n"db": "c3dvcmRmaXNo"\n}}'),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_value_on_another_line_than_its_name_is_found_and_can_be_allowed(name, text, newline):
    lines = text.split("\n")
    assert [finding.line for finding in scan(newline.join(lines).encode(), name)] == [3]
    lines[2] += "  # pragma: allowlist secret"
    assert scan(newline.join(lines).encode(), name) == []


@pytest.mark.parametrize("name", ["wandb_key", "keys/wandb.txt", "openai-api.txt", "key.txt"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_that_holds_only_a_key_is_found(name, encoding):
    assert [finding.line for finding in scan(f"{HEX}\r\n".encode(encoding), name)] == [1]


def test_a_wrapped_value_is_found_in_a_notebook():
    text = json.dumps({"source": ["API_KEY = (\n", f'    "{HEX}"\n', ")"]}, indent=1)
    assert [finding.line for finding in scan(text.encode(), "a.ipynb")] == [4]


@pytest.mark.parametrize("code", [f'login("{HF}")', f"%env WANDB_API_KEY={HEX}", f'x = 1\napi_key = "{HEX}"'])
def test_a_credential_is_found_in_a_notebook(code):
    assert [finding.line for finding in scan(notebook(code).encode(), "a.ipynb")] == [6]


def test_an_issued_token_is_named_for_its_issuer():
    assert [finding.kind for finding in scan(f'KEY_TOKEN = "{HF}"'.encode(), "a.py")] == ["a Hugging Face token"]


def test_an_issued_token_is_found_in_a_binary_file():
    assert [finding.kind for finding in scan(b"\0\x8c%" + HF.encode() + b"\x94", "args.bin")] == [
        "a Hugging Face token"
    ]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("requirements.txt", "--index-url https://${USER}:${TOKEN}@pypi.example/simple"),
        ("requirements.txt", f"lib @ git+https://git.example/lib@{HEX}"),
        ("README.md", "https://user:password@host/ https://me:<token>@host/ postgresql://scott:tiger@localhost/db"),
        ("README.md", f"export HF_TOKEN=hf_{'x' * 34} OPENAI_API_KEY=your-key-here DB_PASSWORD=changeme"),
        ("README.md", "Use the --password option, or pass password: something"),
        ("env.sh", 'export DB_PASS="$1" HF_TOKEN=$(cat token) MAX_TOKEN_LEN=524288 SORT_KEY=val_loss_top1'),
        ("ci.yaml", "password: ${{ secrets.PASSWORD }}"),
        ("config.yaml", "api_key: ${oc.env:API_KEY}"),
        ("train.py", 'url = f"https://{user}:{password}@{host}/"'),
        ("train.py", 'password = args.password2; token = os.environ["HF_TOKEN"]; eos_token = "<|endoftext|>"'),
        ("train.py", f'cache_key = "{HEX}"; hf_hub_download_with_retries_and_a_long_name()'),
        (
            "train.py",
            '"https://%s:%s@host/", "https://me:%(pw1)s@host/", "https://me:{0}@host/", "ftp://a:b{c.d}@host"',
        ),
        ("get.bat", "https://me:%DB_PASS%@host/ https://me:%24%7BTOKEN%7D@host/ https://me:{{token}}@host/"),
        ("train.py", 'FIELDS = ("password", "password2"); os.getenv("DB_PASSWORD", "postgres")'),
        ("train.py", 'f"host={host} password=db_{password2}"; connect("db", user=user, password=password2)'),
        ("train.py", 'add_argument("--password", help="a"); add_argument("--model", default="resnet50")'),
        ("job.yaml", f"- name: COMMIT\n  value: {HEX}\n- name: HF_TOKEN\n  valueFrom: a\n- name: B\n  value: {HEX}"),
        ("Dockerfile", "ENV HF_TOKEN $HF_TOKEN\nARG DB_PASSWORD\nENV TOKENIZER_KEY bert-base"),
        ("compose.yaml", "POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-postgres}"),
        ("glue.py", f'URL = "https://files.example/o/dev.tsv?alt=media&token={HEX}"'),
        ("README.md", f"https://ci.example/graph/badge.svg?token={HEX} https://img.shields.io/a/b?token={HEX}"),
        ("compose.yaml", "POSTGRES_PASSWORD: postgres\nMINIO_ROOT_PASSWORD: minioadmin\nMYSQL_PASSWORD: mysql123"),
        ("compose.yaml", "environment:\n- POSTGRES_PASSWORD=tracker\n- POSTGRES_USER=tracker"),
        ("compose.yaml", "services:\r\n  tracker:\r\n    environment:\r\n      DB_PASSWORD: tracker\r\n"),
        ("compose.yaml", "CLICKHOUSE_PASSWORD: clickhouse\nURL: postgresql://ml:postgres@db/runs"),
        ("train.py", 'PASSWORD = (\n    "password1",\n    "password2",\n)\nsecret = (\n    value2\n)'),
        ("train.py", 'get(auth=("user", "pass")); get(auth=(user, password2)); get(auth=("ml", f"{pw}"))'),
        ("config.yaml", "api_key: ${oc.env:KEY,null}\npassword: ${oc.env:A,${db.pw2}}\nsecret: |\n  Sentence1 here"),
        ("config.yaml", f"wandb:\n  project: a\ncache:\n  key: {HEX}\nwandb:\n  key: val_loss_top1"),
        ("config.yaml", f"wandb:\n  project: a\nkey: {HEX}"),
        ("push.sh", 'docker login -u ml -p "$PW"; docker login a && docker run -p 8080:8080 a; mysql -p runs2024'),
        ("push.sh", "aws sso login -p research2"),
        ("settings.xml", "<password>${env.PW}</password> <password></password> --password <password>hunter2"),
        ("secret.yaml", "kind: Secret\ndata:\n  a: ${A}\n  b: Y2hhbmdlbWU=\n  c: ''\n  username: cmVzZWFyY2g="),
        ("secret.yaml", "kind: Secret\ndata:\n  a: {{ .Values.a | b64enc }}\n{{- end }}"),
        ("secret.yaml", "&a {kind: Secret, data: *a}"),
        ("gateway.yaml", "kind: Gateway\nrefs:\n- kind: Secret\n  name: tls2024\ndata:\n  a: resnet50"),
        *((name, HEX) for name in ("REVISION", "git.txt", "wandb_run_id.txt", "cache_key", "wandb/commit.txt")),
        ("results.log", "PASS: test_resnet50"),
        (
            "config.yaml",
            "credentials: keys/account-2024.json\nsecret: arn:aws:secretsmanager:eu-west-1:12:secret:db-a1B2c3",
        ),
        ("keys.py", 'HEADER = "-----BEGIN PRIVATE KEY-----"'),
        ("vocab.json", '{"PASSWORD":284017,"secret":311209,"token":112345}'),
        ("sample.json", f'{{"token": "{HEX[:32]}", "scene_token": "{HEX[8:]}"}}'),
        ("peptides.csv", "7,ASIAGLLKVAGKEVGMDVVR,0.3"),
        ("urls.csv", f"https://data.example/a?X-Amz-Credential={AWS}%2F2020"),
        ("train.py", f'login("{HF}")  # pragma: allowlist secret'),
        ("train.py", f'login("{HF}")  # gitleaks:allow'),
    ],
)
def test_placeholders_and_data_are_not_credentials(name, line):
    assert scan(line.encode(), name) == []


def test_a_notebooks_images_are_not_credentials():
    image = base64.b64encode(random.Random(0).randbytes(3_000_000)).decode()
    assert scan(notebook("plot()", image).encode(), "a.ipynb") == []


@pytest.mark.parametrize("offset", range(-60, 20, 16))
def test_a_credential_is_found_once_wherever_a_chunk_ends(monkeypatch, offset):
    monkeypatch.setattr("envbuild.util.credentials.content._CHUNK_BYTES", 10_000)
    content = b"\n" * (20_000 + offset) + HF.encode() + b"\n" * 10_000
    assert [finding.line for finding in scan_file(io.BytesIO(content), "a.txt")] == [20_001 + offset]


ORDINARY = [
    *("MAX_TOKEN_LEN=512", "PAD_TOKEN=pad", "SORT_KEY=loss", "EOS_TOKEN=</s>", "TOKENIZERS_PARALLELISM=false"),
    *("METRIC_KEY=rouge1", "GROUP_KEY=speaker_id", "TOKEN_DROPOUT=0.1", "TRIGGER_TOKEN=sks", "FORWARD_PASS=fused"),
    *("HF_TOKEN_PATH=/run/token", "GOOGLE_APPLICATION_CREDENTIALS=/run/key.json", "SECRET_NAME=db", "HF_TOKEN="),
    *("HF_HUB_DISABLE_IMPLICIT_TOKEN=1", f"CACHE_KEY={HEX}", "PASS_AT_K=100", "PWD=work"),
]
SECRET = [
    *("DB_PASS=swordfish", "MYSQL_PWD=123456", "PGPASSWORD=a", "HF_TOKEN=X", "HF_TOKEN_PROD=abc", "TOKEN=X"),
    *("SERVICE_TOKEN=swordfish", f"STRIPE_KEY={HEX}", "OPENAI_KEY=abc", "dbPassword=abc", "CLIENT_SECRET=abc"),
    *(f"PAD_TOKEN={HF}", f"AWS_ACCESS_KEY_ID={AWS}", "DATABASE=postgres://me:hunter2@db.example/a"),
    f"AWS_SECRET_ACCESS_KEY=/{generated(39)}",
]


@pytest.mark.parametrize("setting", [*ORDINARY, *SECRET])
def test_a_setting_is_judged_alike_as_a_variable_and_in_a_command(setting):
    name, _, value = setting.partition("=")
    option = "--" + name.replace("_", "-")
    expected = setting in SECRET
    assert variable_is_secret(name, value) == expected
    for argv in (
        ["env", setting, "a"],
        ["a", option, value],
        ["a", f"{option}={value}"],
        ["sh", "-c", f"b; {setting} a"],
    ):
        assert [found.replace("-", "_") for found in secrets_in_command(argv)] == [name] * expected


@settings(derandomize=True, max_examples=60)
@given(st.sampled_from(["HF_TOKEN", "DB_PASS", "MYSQL_PWD", "WANDB_API_KEY", "SERVICE_TOKEN"]), st.integers(0, 10**6))
def test_a_generated_secret_is_found_in_a_variable_a_command_and_a_file(name, seed):
    value = generated(40, seed=seed)
    assert variable_is_secret(name, value)
    assert secrets_in_command(["env", f"{name}={value}"]) == [name]
    (finding,) = scan(f"export {name}={value}".encode(), "env.sh")
    assert value not in finding.kind


def test_what_is_allowed():
    allowed = ["./tests/keys/", "notebooks\\*.ipynb", "--token", "a[1].txt"]
    names = ["tests/keys/a.key", "notebooks/a.ipynb", "token", "a[1].txt"]
    assert [name for name in [*names, "tests/keys.txt", "TOKEN"] if is_allowed(name, allowed)] == names
