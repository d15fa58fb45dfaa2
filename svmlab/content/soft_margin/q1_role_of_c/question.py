"""Question 1: the role of C."""

from fractions import Fraction

from svmlab.content.soft_margin.q1_role_of_c import claims, comparison, ordering
from svmlab.content.soft_margin.q1_role_of_c.ordering import list_figures
from svmlab.questions.random_generator import RandomGenerator
from svmlab.questions.variant import Task, Variant

__all__ = ["draw", "list_figures"]


def draw(rng: RandomGenerator) -> Variant:
    """Sample the figure of task a, the two classifiers of task b and the claims of task c."""
    axis_signs = (rng.sign(), rng.sign())
    ranks = tuple(rng.shuffled(range(len(ordering.C_VALUES))))
    C = Fraction(rng.choice([1, 4, 6, 8, 10]), 2)
    P, Q = comparison.generate_classifiers(rng)
    claims_by_letter = claims.generate_claims(rng)

    return Variant(
        parameters={
            "X": ordering.POINTS * axis_signs,
            "y": ordering.LABELS,
            "fits": ordering.get_panel_weights(axis_signs, ranks),
            "C": C,
            "w_P": P.w,
            "w_Q": Q.w,
            "xi_P": P.xi,
            "xi_Q": Q.xi,
            "claims": {letter: claim.name for letter, claim in claims_by_letter.items()},
        },
        tasks={
            "a": Task([ordering.create_part(ranks)], figure=ordering.get_figure(axis_signs, ranks)),
            "b": Task(
                comparison.create_parts(P, Q, C),
                variables="C w_P w_Q xi_P xi_Q",
                table={"": ["P", "Q"], "w": [P.w, Q.w], "ξ": [P.xi, Q.xi]},
            ),
            "c": Task(
                [claims.create_part(claims_by_letter)],
                options={letter: f"claim.{claim.name}" for letter, claim in claims_by_letter.items()},
            ),
        },
        intermediate_values={
            "regularizer_P": P.regularizer,
            "regularizer_Q": Q.regularizer,
            "total_slack_P": P.total_slack,
            "total_slack_Q": Q.total_slack,
        },
    )
