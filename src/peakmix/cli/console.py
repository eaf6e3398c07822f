"""Plain spellings for the symbols that a console's encoding lacks."""

import codecs
import io
import sys
import unicodedata

_SPELLINGS = {
    **dict.fromkeys("−–—", "-"),
    **dict.fromkeys("▁▂▃", "."),
    **dict.fromkeys("▄▅▆▇█", "#"),
    **{"×": "x", "÷": "/", "±": "+/-", "≤": "<=", "≥": ">=", "∞": "inf", "•": "o", "°": " deg"},
    **{"χ": "chi", "κ": "kappa", "μ": "mu", "π": "pi", "σ": "sigma", "ρ": "rho", "Δ": "delta"},
}


def spell_out_symbols() -> None:
    """From now on, print what the console cannot show in the nearest ASCII."""
    codecs.register_error("peakmix", _spelled)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="peakmix")


def _spelled(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    symbol = error.object[error.start]
    plain = unicodedata.normalize("NFKD", symbol).encode("ascii", "ignore").decode()
    return _SPELLINGS.get(symbol) or plain or "?", error.start + 1
