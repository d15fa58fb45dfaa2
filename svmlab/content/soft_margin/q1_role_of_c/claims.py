"""Task 1c: choose the claims that always hold as C increases."""

from typing import NamedTuple

from svmlab.questions.parts import Choice
from svmlab.questions.random_generator import RandomGenerator

LETTERS = "ABCDE"
# The direction in which each quantity moves as C increases, or None if it is not monotonic in C.
TRUE_DIRECTIONS = {"norm": "rises", "slack": "falls", "width": "falls", "errors": None, "supports": None}
# The mistake that explains an answer that is wrong about exactly these quantities, in alphabetical order.
MISTAKES_BY_QUANTITIES = {
    ("norm", "slack", "width"): "c_widens",
    ("norm", "width"): "margin_narrows",
    ("width",): "margin_narrows",
    ("norm",): "norm_grows",
    ("slack",): "slack_shrinks",
    ("errors",): "counts_monotone",
    ("supports",): "counts_monotone",
    ("errors", "supports"): "counts_monotone",
}


class Claim(NamedTuple):
    """The claim that `quantity` moves only in `direction` as C increases."""

    quantity: str
    direction: str

    @property
    def name(self) -> str:
        """The claim's key in the section [claim] of words.toml."""
        return f"{self.quantity}_{self.direction}"

    @property
    def is_true(self) -> bool:
        """True if `quantity` always moves in `direction` as C increases. False for a non-monotonic quantity."""
        return TRUE_DIRECTIONS[self.quantity] == self.direction


def generate_claims(rng: RandomGenerator) -> dict[str, Claim]:
    """Return a claim about each quantity, by its option's letter. One or two of them are true."""
    while True:
        quantities = rng.shuffled(list(TRUE_DIRECTIONS))
        claims = [Claim(quantity, rng.choice(["rises", "falls"])) for quantity in quantities]
        if sum(claim.is_true for claim in claims) in (1, 2):
            return dict(zip(LETTERS, claims, strict=True))


def create_part(claims_by_letter: dict[str, Claim]) -> Choice:
    """Return the part whose key is the letters of the true claims."""
    key = "".join(letter for letter, claim in claims_by_letter.items() if claim.is_true)

    def identify_mistake(answer: str) -> str | None:
        """Return the mistake's name for the claims on which the letters `answer` differ from the key, or None."""
        wrong_letters = set(answer) ^ set(key)
        quantities = sorted(claims_by_letter[letter].quantity for letter in wrong_letters)
        return MISTAKES_BY_QUANTITIES.get(tuple(quantities))

    return Choice("always_true", 3, key=key, options=LETTERS, mistake=identify_mistake)
