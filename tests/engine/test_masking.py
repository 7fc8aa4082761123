"""No output of a whole run shows a secret."""

import base64
import json
import string
from random import Random

import pytest

from tests.support.deploys import V1, V2, annotated, blames, documents, everything
from tests.support.manifests import conditions, container, crd, custom, deployment, resource
from tests.support.virtual.apps import says
from tests.support.virtual.commands import deploying
from tests.support.virtual.scripts import crashes, starts

VALUE = 'Zq9 "correct" horse/Xw4'


def secret(**fields):
    return resource("v1", "Secret", "db", **fields)


def crash(ciwait, site, held, log, *args, name="web", env=None):
    objects = held, deployment(name, play=crashes(log=log))
    for obj in objects:
        site.apply(obj)
    return ciwait("-f-", "--failures-allowed=0", *args, stdin=documents(*objects), env=env)


@pytest.mark.parametrize("output", ["text", "json"])
def test_every_output_is_masked(ciwait, site, tmp_path, output):
    held = secret(data={"key": base64.b64encode(VALUE.encode()).decode()})
    log = [json.dumps([VALUE]), f"FATAL {VALUE} for postgres://shop:Xw4pw@db"]
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "step")}
    run = crash(ciwait, site, held, log, "--logs=follow", f"-o{output}", env=env).finish(1)
    outputs = everything(run) + (tmp_path / "step").read_text()
    assert "FATAL [redacted] for postgres://shop:[redacted]@db" in run.log
    assert "Zq9" not in outputs
    assert "Xw4" not in outputs


def test_a_long_line_is_masked_before_it_is_cut(ciwait, site):
    log = ["x" * width + VALUE + "y" * 3000 for width in range(960, 985, 5)]
    run = crash(ciwait, site, secret(stringData={"key": VALUE}), log).finish(1)
    assert "characters cut" in run.log
    assert "Zq9" not in everything(run)


def test_a_password_inside_a_secrets_file_is_hidden_alone(ciwait, site):
    held = secret(stringData={"app.yaml": "db:\n  password: Zq9Zq9Zq9Zq9Zq9\n  pool: 5\n"})
    run = crash(ciwait, site, held, "login Zq9Zq9Zq9Zq9Zq9 failed, pool: 5")
    blames(run, 1, "crash-loop", "login [redacted] failed, pool: 5")


def test_a_name_that_a_secret_holds_stays_readable(ciwait, site):
    held = secret(stringData={"host": "shop-database", "user": "short"})
    run = crash(ciwait, site, held, "short cannot be shop-database", name="shop-database")
    facts = "Deployment/shop-database exited", "logs shop-database-", "short cannot be [redacted]"
    blames(run, 1, "crash-loop", *facts)


def using(name, **options):
    return deployment(
        "web", containers=[container(envFrom=[{"secretRef": {"name": name}}])], **options
    )


@pytest.mark.parametrize("is_denied", [False, True])
def test_the_secret_of_a_quoted_pod_is_read_where_the_role_allows(ciwait, cluster, site, is_denied):
    site.apply(secret(stringData={"DB": "Zq9Xw4Zq9", "DEBUG": "true", "DB_PASSWORD": "tiger"}))
    site.apply(using("db", play=crashes(log="true: Zq9Xw4Zq9 and tiger, not tigers")))
    if is_denied:
        cluster.faults.deny("Secret")
    run = ciwait("deploy/web", "--failures-allowed=0").finish(1)
    assert ("true: [redacted] and [redacted], not tigers" in run.log) is not is_denied


def test_a_rollout_that_goes_well_reads_no_secret(ciwait, site):
    site.apply(secret(stringData={"DB": "Zq9Xw4Zq9"}))
    site.apply(using("db", play=starts()))
    reads = [each.read for each in ciwait("deploy/web").finish(0).reads]
    assert not any(read.query.whole for read in reads if hasattr(read, "query"))


@pytest.mark.parametrize("seed", range(12))
def test_no_planted_secret_reaches_any_output(ciwait, cluster, site, tmp_path, seed):
    random, planted = Random(seed), []

    def new():
        rest = random.choices(string.ascii_letters + string.digits, k=random.randint(6, 40))
        planted.append("".join(["Z", "9", *rest]))
        return planted[-1]

    held = {"plain": new(), "file": f"host: db\npassword: {new()}\n", "url": f"pg://u:{new()}@db"}
    encoded = base64.b64encode(f"user:{planted[0]}".encode()).decode()
    site.apply(secret(data={k: base64.b64encode(v.encode()).decode() for k, v in held.items()}))
    printed = [*planted, encoded, in_env := new(), in_args := new(), in_set := new()]
    printed += [
        f"{label}{new()}" for label in ("DB_PASS: ", "SECRET_KEY_BASE=", "Cookie: session=")
    ]
    printed += [f"https://{new()}@host/x?code={new()}", f'{{"apiKey":"{new()}"}}']
    random.shuffle(printed)

    def app(image):
        probe = {"httpGet": {"path": f"/h?k={new()}", "port": 80, "httpHeaders": [header()]}}
        return container(
            image=image,
            command=["sh", "-c", f"serve {new()} -p{new()} -u admin:{new()}"],
            args=[f"--licence={new()}", "--requirepass", in_args, "-a", new(), new()],
            env=[header(), {"name": "API_TOKEN", "value": in_env}],
            envFrom=[{"secretRef": {"name": "db"}}],
            readinessProbe=probe,
            lifecycle={"preStop": {"exec": {"command": ["stop", new()]}}},
        )

    def header():
        return {"name": "X", "value": new()}

    def steps():
        notes = annotated({"note": new()})
        volumes = [{"name": "v", "csi": {"driver": "d", "volumeAttributes": {"a": new()}}}]
        play = crashes(log=[f"FATAL {text}" for text in printed])
        site.apply(deployment("web", containers=[app(V2)], volumes=volumes, play=play, **notes))
        spec = {"adminPass": new(), "users": [{"login": new()}], "key": new(), "pin": 73194628}
        site.apply(
            custom(definition, "one", spec=spec)
            | {"status": conditions(Ready=False) | {"x": new()}}
        )
        yield 0.5
        site.pods.event(site.running(V2)[0], "Unhealthy", f'Get "http://10.0.0.1/h?k={new()}": EOF')
        yield 5
        return seed % 2

    site.settled(containers=[app(V1)])
    definition, cluster.app = cluster.apply(crd()), lambda get: says(500, f"no {get.url}")
    command = deploying(steps, "--set", f"a=1,db.password={in_set}")
    url = f"https://ann:{new()}@shop.test/?code={new()}"
    files = {name: str(tmp_path / name) for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT")}
    env = {"GITHUB_ACTIONS": "true", "CIWAIT_ACTION": "runner", **files}
    flags = [f"--evidence={tmp_path}/evidence", "--keep-going", "--timeout=100s", "--events"]
    flags += [
        f"--logs={random.choice(['follow', 'on-failure'])}",
        f"-o{random.choice(['text', 'json'])}",
    ]
    run = ciwait(url, *flags, command=command, env=env, within=200).finish(1)
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    outputs = run.log + "".join(path.read_text() for path in written)
    assert "FATAL [redacted]" in outputs
    assert "Deployment-web.json" in {path.name for path in written}
    assert [each for each in (*planted, encoded[8:-4], "73194628") if each in outputs] == []
