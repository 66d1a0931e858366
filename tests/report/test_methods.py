import pytest

from q3dist.method import PROGRAMS, Q3Method
from q3dist.report.methods import q3_method_sentences


def text(top_score=3, **options):
    return " ".join(q3_method_sentences(Q3Method.of(**options), top_score))


def test_every_choice_reads_differently():
    choices = [{x.name: choice} for x in Q3Method.options() for choice in x.choices]
    assert len({text(**each) for each in choices}) == len({Q3Method.of(**x) for x in choices})


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_is_named_and_only_rumm_is_approximate(program):
    assert program in text(program=program).lower()
    assert ("approximate" in text(program=program)) == (program == "rumm")
    assert "except" not in text(program=program)


def test_a_departure_from_the_program_is_stated():
    assert text(program="winsteps", residuals="raw").endswith("except for the type of residual.")
    assert "except" not in text(1, program="winsteps", model="partial_credit")
    for phrase in ("rating scale model", "joint", "standardized", "excluding", "residual of zero"):
        assert phrase in text(program="winsteps")
