"""A pull on the likelihood that draws its maximum along a profile."""

from dataclasses import dataclass

import numpy as np

from peakmix.arrays import Floats, Ints
from peakmix.engine.layout import Layout


@dataclass(frozen=True, eq=False)
class Tether:
    """Takes ½ stiffness · (target − g)² off each member's log-likelihood.

    g is a quadratic in the layout's coordinates, and 0 at `origin`. Wherever a member comes to
    rest, it has the highest likelihood of any state with that g: it lies on the profile of g.
    """

    origin: Floats  # (member, free)
    slope: Floats  # (member, free)
    bend: Floats  # (member, free, free)
    target: Floats  # (member,)
    stiffness: Floats  # (member,)

    def __getitem__(self, members: Ints) -> "Tether":
        return Tether(*(array[members] for array in vars(self).values()))

    def slack(self, layout: Layout, states: Floats) -> tuple[Floats, Floats]:
        """target − g, and the gradient of g."""
        apart = layout.coordinates(states) - self.origin
        turn = (self.bend @ apart[:, :, None])[:, :, 0]
        return self.target - np.vecdot(self.slope + turn / 2, apart), self.slope + turn

    def pull(
        self, layout: Layout, states: Floats, loglik: Floats, gradient: Floats, hessian: Floats
    ) -> None:
        """Add the pull to the log-likelihood and its derivatives, in place."""
        (slack, slope), stretch = self.slack(layout, states), layout.stretch(states)
        along, force = slope / stretch, self.stiffness * slack
        bend = self.bend / (stretch[:, None] * stretch[:, :, None])
        curved = np.arange(layout.n_weights, layout.n_free)
        bend[:, curved, curved] -= (along * states[:, : layout.n_free] / stretch**2)[:, curved]
        loglik -= force * slack / 2
        gradient += force[:, None] * along
        hessian += force[:, None, None] * bend
        hessian -= self.stiffness[:, None, None] * along[:, None] * along[:, :, None]
