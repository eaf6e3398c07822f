"""Every constant that changes a reported answer, each with its reason.

Constants that only trade time against memory, or guard against rounding, stay where they are used.
"""

# Climbing. Gains are in log-likelihood.

TOLERANCE = 1e-8  # far below any difference that a test or a criterion can see
MOST_STEPS = 300  # only a ridge takes more, and it is then reported as unconverged
ROUGH_TOLERANCE = 1e-4  # enough to tell which maximum a start leads to
ROUGH_STEPS = 40
SAME_MAXIMUM = 1e-3  # rough log-likelihoods this close belong to one maximum
UNFINISHED_GAIN = 2.0  # what a climb that was paused is assumed to have left to gain

# The papers' EM (Lee and Oh 2006).

EM_TOLERANCE = 1e-9
EM_ITERATIONS = 100

# Merging rows. A rough reduction finds where the maxima are, and a precise one finishes them.

ROUGH_DETAIL = 0.125  # radians: a little below the narrowest peak that is regular as it stands
BINS_PER_DETAIL = 32  # precise bins of angles: each value's error is then about 1e-10
ROUGH_COUNT_BINS = 48  # each keeps three moments, which places a component well enough
FINE_COUNT_BINS = 250  # the search's finalists compete on these, before the table itself
FINEST_IN_WINDOW = 2048  # arcs to the cycle: 42 seconds of a day, or 4 hours of a year

# The search. docs/calibration.md gives what each part of it buys.

EM_STEPS = 3  # from a start, before Newton's method, which is erratic far from a maximum
MOST_ROUNDS = 16  # of moves; the search usually ends after two
MOVES = 3  # the local maxima of the gradient function that are tried
MOST_MOVED = 4  # in a larger model, only the components that matter least are moved
SMALL_GAIN = 1.5  # if all starts agree, a move that offers less than this is not tried
WEAK_COMPONENT = 20.0  # the log-likelihood that a component may owe to chance
SWEPT_PLACES = 24  # where a weak peak is tried
SCATTERED_STARTS = 60  # added where spikes have hidden the regular maxima
SHIFT_BEAM = 3  # the sets of shifts whose neighbours are tried
SHIFT_MARGIN = 2.0  # a runner-up this close to the best is one of them
SMOOTH_SHIFT_SD = 8.0  # in counts: beyond this, the likelihood is smooth in a shift

# Spikes. A peak can narrow onto any few angles and raise the likelihood without limit.

NARROW_PEAK = 50**-0.5  # the width of a von Mises peak at κ = 50; a narrower one must prove itself
LEAST_CASES = 5.0  # in such a peak
WIDE_ARC = 0.19  # radians: the likelihood of 32 arcs to the cycle, or fewer, has no spikes
NOTABLE_SPIKE = 5.0  # a spike that was set aside is mentioned if it gains this much
NEAR_STATIONARY = 0.05  # a skew this close to 0 sits on a stationary point that is no maximum

# What counts as not identified.

FLAT_WIDTH = 10.0  # radians: a component this wide has no place
UNBOUNDED_SKEW = 1e3  # a skew-normal beyond this is a half-normal to any sample
LEAST_IN_WINDOW = 1e-3  # with less of a component's mass in sight, its weight is a guess
LEAST_WATCHED = 0.5  # with less of the cycle watched, the peak may well lie in the rest

# Intervals.

SEASON_SHARE = 0.75  # the share of cases that makes a season, by default
CASES_FOR_SKEW = 200.0  # below this, intervals for a skew and its mode cover too seldom
OTHER_SKEWS = (-8.0, -1.5, 1.5, 8.0)  # a profile cannot cross a skew of 0, so it restarts at these
PROFILE_TOLERANCE = 0.004  # of a limit, as a share of the way there
PROFILE_ROUNDS = 14
UNBOUNDED_PROFILE = 100.0  # in half-widths: a profile that is still high here has no limit
LISTED_SHIFTS = 32  # a wider set of plausible shifts is given by its ends
PROFILED_SHIFTS = 5  # for each shift, the values from which the other intervals are drawn
OVERLAP_DRAWS = 400  # the limits of an overlap then vary by about 7% of its half-width

# Tests of fit.

LEAST_EXPECTED = 5.0  # Cochran's rule for a bin of a χ² test
MOST_TEST_BINS = 60  # more would only spread the power thinner
WATSON_ROUNDING = 0.036  # radians: angles rounded to 2° serve as exact

# Ranking, and seasons.

MOST_PEAKS = 6  # that `compare` tries by default
LEAST_SEASONS = 3  # to estimate how much seasons differ
SEASONS_DIFFER = 0.3  # they are taken to differ below this p-value; a few can give little more
PLAINLY_RECURS = 0.002  # the p-value below which the uniform is ruled out
MOST_JACKKNIFE_BLOCKS = 40  # more seasons than this are taken in runs
MOST_SEARCHED_FOLDS = 15  # among more, no one season is likely to decide which maximum is highest
