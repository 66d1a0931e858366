"""Which maps of items to testlets the data can estimate."""

from collections.abc import Mapping, Sequence

import numpy as np

from q3dist.arrays import MISSING, Ints
from q3dist.errors import InputError
from q3dist.responses.model import Responses

MAX_TESTLETS = 200  # each has its own test and interval, so time grows with the square


def identified_blocks(responses: Responses, testlets: Mapping[str, Sequence[int]]) -> Ints:
    """Each item's testlet number, or the number of testlets for an item outside them all.

    A testlet's variance shows in how much more its items go together than items of different
    testlets do. Both kinds of pair must have been answered by somebody.
    """
    if len(testlets) > MAX_TESTLETS:
        raise InputError(f"There are {len(testlets):,} testlets; the limit is {MAX_TESTLETS}.")
    answered = responses.scores != MISSING
    n_answered = answered.sum(axis=1)
    blocks = np.full(len(responses.items), len(testlets))
    stays_in_one = n_answered < 2
    for number, (name, members) in enumerate(testlets.items()):
        in_testlet = answered[:, members].sum(axis=1)
        if in_testlet.max() < 2:
            raise InputError(
                f"The variance of testlet {name!r} cannot be identified: nobody answered two of "
                "its items. Leave it out of the map, or join it to another testlet."
            )
        stays_in_one |= in_testlet == n_answered
        blocks[list(members)] = number
    if stays_in_one.all():
        raise InputError(
            f"The variances of testlets {', '.join(map(repr, testlets))} cannot be identified: "
            "nobody answered items both in a testlet and outside it, so a testlet's effect cannot "
            "be told from the trait."
        )
    return blocks
