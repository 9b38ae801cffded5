"""Recomputes the stated attack costs with the lattice estimator. See README.md."""

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from estimator import LWE, ND, NTRU, RC, SIS

Attack = Callable[..., Any]
BEST = (LWE.primal_usvp, LWE.primal_bdd, LWE.dual_hybrid)
CORE_SVP = (partial(LWE.primal_usvp, red_cost_model=RC.ADPS16),)
QUANTUM = (partial(LWE.primal_usvp, red_cost_model=RC.LaaMosPol14),)
TERNARY = ND.Uniform(-1, 1)


@dataclass(frozen=True)
class Claim:
    """The cheapest of `attacks` on `problem` costs 2^stated, or more if `is_floor`."""

    name: str
    stated: float
    problem: Any
    attacks: tuple[Attack, ...] = BEST
    is_floor: bool = False

    def bits(self) -> float:
        cost = min(attack(self.problem)["rop"] for attack in self.attacks)
        return math.log2(float(cost))  # Past the estimator's range or 2^1024, this is infinite.

    def agrees_with(self, bits: float) -> bool:
        return bits >= self.stated if self.is_floor else abs(bits - self.stated) < 1


def lwe(n: int, q: int, samples: int, secret: Any, error: Any = None) -> Any:
    return LWE.Parameters(n=n, q=q, Xs=secret, Xe=secret if error is None else error, m=samples)


def modulus(*steps: int) -> int:
    return math.prod(2**50 - step * 2**14 + 1 for step in steps)


def swoosh() -> Iterator[Claim]:
    sets = ((2**214 - 255, 126.6, 120.3, 95.8), (2**168 - 1467, 164.1, 156.1, 135.2))
    for number, (q, default, quantum, core_svp) in enumerate(sets):
        key = lwe(8192, q, 8192, ND.CenteredBinomial(1))
        yield Claim(f"swoosh {number}", default, key)
        yield Claim(f"swoosh {number}, quantum", quantum, key, QUANTUM)
        yield Claim(f"swoosh {number}, core-SVP", core_svp, key, CORE_SVP)


def mix_net() -> Iterator[Claim]:
    # A ciphertext has 64 more samples than a column of the key.
    ciphertext = lwe(1024, 2**16, 1024 + 64, ND.CenteredBinomial(6))
    yield Claim("lwe1024", 224, ciphertext)
    yield Claim("lwe1024, core-SVP", 205, ciphertext, CORE_SVP)


def gks23() -> Iterator[Claim]:
    # Degree, prime, largest norm of a signature, BGV modulus, and the stated costs.
    rings = {
        "small": (1024, 2**28 - 65535, 56_500_000, modulus(1, 13, 67), (132, 131, 186, 303, 103)),
        "large": (
            2048,
            modulus(99),
            25 * 10**13,
            modulus(1, 13, 67, 91),
            (143, 142, 136, 512, 106.0),
        ),
    }
    for ring, (n, q, norm, bgv_q, (recovery, forgery, bgv, trapdoor, core_svp)) in rings.items():
        name, is_large = f"gks23 {ring}", ring == "large"
        # Signatures and proofs are hints that leave a quarter of the key's width of 13.
        key = lwe(n, q, n, ND.DiscreteGaussian(13 / 4))
        yield Claim(f"{name}, key recovery", recovery, key)
        signature = SIS.Parameters(n=n, q=q, length_bound=2 * norm, m=4 * n, norm=2)
        yield Claim(f"{name}, forgery", forgery, signature, (SIS.lattice,))
        yield Claim(f"{name}, BGV and hiding", bgv, lwe(8192, bgv_q, 2 * 8192, TERNARY))
        opening = SIS.Parameters(n=8192, q=bgv_q, length_bound=2**78, m=3 * 8192, norm=2)
        yield Claim(f"{name}, share binding", 900, opening, (SIS.lattice,), is_floor=True)
        # A trapdoor of Falcon's quality has norm 1.17·sqrt(q). The estimator's range ends at 2^512.
        width = ND.DiscreteGaussian(1.17 * math.sqrt(q / (2 * n)))
        basis = NTRU.Parameters(n=n, q=q, Xs=width, Xe=width, m=n, ntru_type="circulant")
        yield Claim(f"{name}, trapdoor", trapdoor, basis, (NTRU.primal_usvp,), is_floor=is_large)
        # The weakest block size is BGV's on the large ring, and a forger's on the small one.
        if is_large:
            weakest, attacks = lwe(8192, bgv_q, 2 * 8192, TERNARY), CORE_SVP
        else:
            weakest, attacks = signature, (partial(SIS.lattice, red_cost_model=RC.ADPS16),)
        yield Claim(f"{name}, core-SVP", core_svp, weakest, attacks)


def qelect() -> Iterator[Claim]:
    for name, n, q, (best, quantum, core_svp) in [
        ("qelect FHE", 8192, modulus(67, 91, 1, 13), (137.7, 130.9, 107.5)),
        ("qelect tickets", 2048, modulus(67), (137.1, 131.2, 110.1)),
    ]:
        key = lwe(n, q, 2 * n, TERNARY, ND.CenteredBinomial(21))
        yield Claim(name, best, key)
        yield Claim(f"{name}, quantum", quantum, key, QUANTUM)
        yield Claim(f"{name}, core-SVP", core_svp, key, CORE_SVP)


def main(prefix: str) -> int:
    claims = [c for c in (*swoosh(), *mix_net(), *gks23(), *qelect()) if c.name.startswith(prefix)]
    if not claims:
        sys.exit(f"no row starts with {prefix!r}; try swoosh, lwe1024, gks23 or qelect")
    print(f"{'log2 of the cost':<30}{'stated':>8}{'recomputed':>12}")
    all_agree = True
    for claim in claims:
        stated = f"{'>' if claim.is_floor else ''}{claim.stated}"
        print(f"{claim.name:<30}{stated:>8}", end="", flush=True)
        try:
            bits = claim.bits()
        except Exception as error:  # One refusal should not cost the other rows.
            print(f"  the estimator failed: {error!r}")
            all_agree = False
        else:
            print(f"{bits:>12.1f}{'' if claim.agrees_with(bits) else '  DIFFERS'}")
            all_agree &= claim.agrees_with(bits)
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main(" ".join(sys.argv[1:])))
