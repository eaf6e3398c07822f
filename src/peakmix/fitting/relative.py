"""Weights that are not counts, as the cases that they are worth."""

from dataclasses import replace

from peakmix.data.sample import Sample

_KEEP = 'To take the cases as independent, give --heaps keep (heaps="keep").'
_NOTE = 'If the weights are numbers of cases, round them, or give --heaps keep (heaps="keep").'


def in_cases(sample: Sample) -> Sample:
    """The same sample in whatever unit its weights were, if they are relative or too varied."""
    if sample.weighing.is_relative:
        scale, note = sample.weight_of_case(), _NOTE
        why = "The weights are not whole numbers, so they were taken as relative, and are"
    elif sample.dispersion > 1:
        scale, note = sample.dispersion, _KEEP
        why = "The counts at one angle vary more than chance, so they are"
    else:
        return sample
    scaled = replace(sample.divided(scale), dispersion=1.0)
    words = f"{why} worth about {float(f'{scaled.n:.3g}'):,.0f} cases."
    said, notes = f"{sample.left_out} {words}".lstrip(), (*sample.notes, note)
    return replace(scaled, unscaled=sample, scale=scale, left_out=said, notes=notes)
