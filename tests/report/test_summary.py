from dataclasses import replace

from ciwait.report import summary
from tests.report.rendering import page, rows, text_of
from tests.report.samples import API, FAILED, INVALID, LAST_WORDS, NEXT, crashed, report, run, wait


def test_the_summary_leads_with_the_verdict_and_its_cause():
    heading, *rest = shown = page(summary.render(FAILED))
    assert text_of(heading) == "❌ Failed after 48s: Deployment/api keeps exiting with code 1"
    above_the_table = rest[: rest.index(shown.find("table"))]
    assert LAST_WORDS in "".join(map(text_of, above_the_table))
    assert text_of(shown).count(LAST_WORDS) == 1


def test_a_cause_that_repeats_the_verdict_goes_below_the_heading():
    late = wait(status="timed-out", message="timed out after 48s")
    heading, cause, *_ = page(summary.render(run("timed-out", late)))
    assert text_of(heading) == "⌛ Timed out after 48s"
    assert text_of(cause) == "Job/migrate: timed out after 48s"


def test_the_table_puts_failures_first_and_shows_when_each_wait_ran():
    late = wait("Pod/late", started=25, ended=36)
    assert rows(page(summary.render(run("failed", wait(), late, API)))) == [
        ["❌ failed", "Deployment/api", "48s", "━━━━━━━━━━━━", "crash loop"],
        ["✅ passed", "Job/migrate", "12s", "━━━·········", "completed"],
        ["✅ passed", "Pod/late", "11s", "······━━━···", "completed"],
    ]


def test_the_diagnosis_is_whole_and_its_command_can_be_copied():
    shown = page(summary.render(FAILED))
    for detail in API.diagnoses[0].details:
        assert detail.text in text_of(shown)
    assert "crash-loop" in text_of(shown)
    assert text_of(shown.findall("pre")[-1]) == f"{NEXT}\n"


def test_bad_input_is_listed():
    assert "ciwait.yaml:2: no such key (timeout)" in text_of(page(summary.render(INVALID))[-1])


def test_waits_with_the_same_warning_share_a_line():
    waits = [wait(f"Service/{n}", warnings=("no address",)) for n in range(5)]
    (line,) = page(summary.render(run("passed", *waits))).iter("li")
    assert text_of(line).endswith("Service/0, Service/1, Service/2 and 2 more: no address")


def test_five_hundred_waits_are_all_listed_but_mostly_folded():
    shown = page(summary.render(run("failed", *(wait(f"Job/{n}") for n in range(499)), API)))
    assert rows(shown)[0][1] == "Deployment/api"
    assert (len(rows(shown)), len(rows(shown.find("details")))) == (10, 490)


def test_ten_thousand_waits_fit_by_shortening_what_passed():
    passed = (wait(f"Deployment/{'é' * 40}-{n}") for n in range(10_000))
    text = summary.render(run("failed", *passed, *(crashed(n, 20) for n in range(60))))
    assert len(text.encode()) < 1024 * 1024
    assert all(f"Deployment/api-{n} said 19" in text for n in range(60))
    assert "more waits left out" in text


def test_thousands_of_failures_fit_with_the_first_ones_whole():
    text = summary.render(run("failed", *(crashed(n, 20) for n in range(2000))))
    assert len(text.encode()) < 1024 * 1024
    assert all(f"Deployment/api-{n} said 0 " in text for n in range(100))


def test_a_log_too_long_for_any_summary_keeps_its_end():
    diagnosis = API.diagnoses[0]
    log = replace(diagnosis.details[2], quoted=("🔥" * 2000,) * 500 + (LAST_WORDS,))
    text = summary.render(
        run("failed", replace(API, diagnoses=(replace(diagnosis, details=(log,)),)))
    )
    assert len(text.encode()) < 1024 * 1024
    assert "earlier lines cut" in text
    assert f"{LAST_WORDS}\n```\n" in text


def test_what_the_step_already_wrote_counts_against_the_limit(tmp_path):
    file = tmp_path / "summary"
    file.write_text("x" * 950_000)
    result = run("failed", *(wait(f"Job/{n}") for n in range(2000)), API)
    report(result, environ={"GITHUB_STEP_SUMMARY": str(file)})
    assert file.stat().st_size < 1024 * 1024
    assert NEXT in file.read_text(encoding="utf-8")


def test_a_pass_that_skipped_every_wait_does_not_look_green():
    heading = page(summary.render(run("passed", wait(status="skipped"))))[0]
    assert text_of(heading) == "⚠️ Passed, but nothing was checked"
