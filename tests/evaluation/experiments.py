"""What the evaluation's tests share."""

from itertools import combinations

import numpy as np

from facerec.recognizer import Settings
from facerec.sources.pairs import Pair

EIGEN = Settings("eigenfaces", "pixels", faces="cropped")
FISHER = Settings("fisherfaces", "pixels", faces="cropped")
BLANK = np.zeros((112, 92), np.uint8)


def first(samples, people, images):
    """So many images of each of the sample's first people."""
    return [samples[10 * person + image] for person in range(people) for image in range(images)]


def pairs_within(groups, each=20):
    """A fold for each group of the sample's people: `each` pairs of one person, and of two."""
    random, pairs = np.random.default_rng(0), []
    for fold, people in enumerate(groups):
        every = list(combinations([10 * p + image for p in people for image in range(10)], 2))
        for same in (True, False):
            kind = [pair for pair in every if (pair[0] // 10 == pair[1] // 10) == same]
            pairs += [Pair(*kind[i], same, fold) for i in random.choice(len(kind), each, False)]
    return pairs
