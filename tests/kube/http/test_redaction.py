from ciwait.kube.http.redaction import Redactor


def test_a_colour_code_does_not_hide_a_secret_from_it():
    redactor = Redactor()
    redactor.remember("hunter2-hunter2")
    text = "\x1b[1mtoken=\x1b[0mabc123 and hunter2\x1b[1m-hunter2"
    assert redactor.clean(text) == "token=[redacted] and [redacted]"
