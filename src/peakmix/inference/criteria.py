"""Information criteria. Estimated shifts count as parameters, and n is the sum of the weights."""

import math


def aic(loglik: float, parameters: float, n: float) -> float:
    return 2 * parameters - 2 * loglik


def aicc(loglik: float, parameters: float, n: float) -> float:
    spare = n - parameters - 1
    extra = 2 * parameters * (parameters + 1) / spare if spare > 0 else math.inf
    return aic(loglik, parameters, n) + extra


def bic(loglik: float, parameters: float, n: float) -> float:
    return parameters * math.log(n) - 2 * loglik


CRITERIA = {"aic": aic, "aicc": aicc, "bic": bic}
