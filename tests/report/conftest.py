import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import q3dist
from q3dist.report.html import render_report

AWKWARD = [
    "<b>$x_1$",
    "=1+1",
    "日常生活の動作",
    r"$\frac{$ & \$",
    "How much difficulty do you have walking one hundred metres on flat ground?",
    "How much difficulty do you have walking one kilometre on flat ground?",
    "_hidden",
    "item",
]
TESTLETS = {"<i>$t$": AWKWARD[:2], "=T": [AWKWARD[2], AWKWARD[4], AWKWARD[6]]}


def simulated(persons, names, dependent=()):
    """Dichotomous responses, in which each group of positions in `dependent` shares a trait."""
    rng = np.random.default_rng(5)
    traits = rng.normal(size=(persons, 1)) - np.linspace(-1, 1, len(names))
    for group in dependent:
        traits[:, list(group)] += rng.normal(0, 2, (persons, 1))
    return pd.DataFrame((rng.logistic(size=traits.shape) < traits).astype(int), columns=names)


@pytest.fixture(scope="session")
def simulate():
    return simulated


@pytest.fixture(scope="session")
def frame():
    data = simulated(700, AWKWARD, [(0, 1), (2, 4)])
    return data.set_axis([f"person-{number}" for number in range(len(data))])


@pytest.fixture(scope="session")
def analysis(frame):
    return q3dist.analyze(frame, testlets=TESTLETS, replicates=499, seed=7, workers=1)


@pytest.fixture(scope="session")
def testlets(frame):
    return q3dist.fit_testlets(frame, TESTLETS, replicates=99, workers=1)


@pytest.fixture(scope="session")
def remedies(frame):
    return q3dist.compare_remedies(frame, replicates=199, workers=1)


@pytest.fixture(params=["analysis", "testlets", "remedies"])
def result(request):
    return request.getfixturevalue(request.param)


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.pieces = set(), [], []
        self.feed(html)
        self.text = " ".join(self.pieces)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.pieces.append(data)

    def figure_texts(self):
        drawings = (base64.b64decode(address.split(",")[1]) for address in self.addresses)
        return [set(ElementTree.fromstring(svg).itertext()) for svg in drawings]


@pytest.fixture(scope="session")
def page_of():
    """A result's report, or a fragment of HTML, parsed."""
    return lambda shown: Parsed(shown if isinstance(shown, str) else render_report(shown))


@pytest.fixture(scope="session")
def drawn():
    def draw(result, name=None):
        ax = Figure().add_subplot()
        assert result.plot(name, ax=ax) is ax
        return ax

    return draw
