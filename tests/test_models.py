import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import peakmix as pm
from peakmix.model.families import FAMILIES
from peakmix.model.strings import as_model


@pytest.mark.parametrize(
    ("text", "model"),
    [
        ("2*vonmises + uniform", 2 * pm.VonMises() + pm.Uniform()),
        ("VonMises(mu=0, kappa=k) + wsn", pm.VonMises(0, "k") + pm.WrappedSkewNormal()),
        ("shiftedpoisson(4, weight=0.25) + zero", pm.ShiftedPoisson(4, weight=0.25) + pm.Zero()),
        ("negativebinomial(size=inf)", 1 * pm.NegativeBinomial(size=float("inf"))),
        (
            "vonmises(mu=-1.5, name='a b', around=opposite)",
            1 * pm.VonMises(-1.5, name="a b", around="opposite"),
        ),
    ],
)
def test_strings_and_sums_are_the_same_model(text, model):
    assert as_model(text) == model == as_model(str(model))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("vonmisses", "Did you mean 'vonmises'"),
        ("0.3*vonmises", "weight"),
        ("poisson + vonmises", "one kind"),
        ("vonmises(kappa=-1)", "-1"),
        ("shiftedpoisson(shift=1.5)", "1.5"),
        ("poisson(weight=0.7) + poisson(weight=0.7)", "1.4"),
        ("vonmises(mu=a, kappa=a)", "share"),
        ("__import__('os').getcwd()", "not a component"),
        ("21*poisson", "20 components"),
        ("99999999999*poisson", "20 components"),
        ("poisson" + " " * 2000, "2,000 characters"),
    ],
)
def test_bad_models_are_refused_by_name(text, named):
    with pytest.raises(pm.InputError, match=named):
        as_model(text)


WORDS = [
    *FAMILIES,
    "swap",
    "mu",
    "kappa",
    "rate",
    "shift",
    "weight",
    "name",
    "around",
    "opposite",
    "k",
    "inf",
    "None",
    "True",
    "0",
    "2",
    "0.5",
    "1e999",
    "9" * 400,
    "1j",
    "''",
    "b'a'",
    *"()+*-=,.[]\n\0",
    "**",
    "...",
]


@settings(max_examples=1500)
@given(
    st.one_of(
        st.text(),
        st.lists(st.sampled_from(WORDS), max_size=9).map("".join),
        st.tuples(*[st.sampled_from(WORDS)] * 3).map(lambda w: "{}({}={})".format(*w)),
    )
)
def test_any_text_gives_a_model_or_a_refusal(text):
    with contextlib.suppress(pm.InputError):
        model = as_model(text)
        assert as_model(str(model)) == model
