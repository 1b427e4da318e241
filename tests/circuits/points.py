"""Curve points, between their wire form and py-ecc's."""

from zkbench.crypto.reference import bn


def g1(point):
    return bn.FQ(int(point[0])), bn.FQ(int(point[1])), bn.FQ.one()


def g2(point):
    return *(bn.FQ2(list(map(int, part))) for part in point), bn.FQ2.one()


def wire(point):
    x, y = bn.normalize(point)
    if isinstance(x, bn.FQ):
        return str(x.n), str(y.n)
    return tuple(map(str, x.coeffs)), tuple(map(str, y.coeffs))
