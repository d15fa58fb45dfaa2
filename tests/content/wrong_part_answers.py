"""Wrong answers to single parts of the five questions on the soft margin.

The answers were written and model-labelled by a language model from the questions alone,
without access to the checkers. They are not the work of real students.

Each `code` is an answer cell that sets `part_name`, given `np` and q1 to q5. For some student ids
a mistake happens to give the right value: in 4a, for example, the order of the alphas varies.
"""

from typing import NamedTuple


class WrongAnswer(NamedTuple):
    task: str
    part_name: str
    cause: str
    code: str


WRONG_ANSWERS = [
    WrongAnswer(
        task="1a",
        part_name="order",
        cause="Believes a larger C gives a wider margin, so reverses the order.",
        code="""\
s = sorted(q1.fits, key=lambda k: np.linalg.norm(q1.fits[k]))
order = "".join(s[::-1])
""",
    ),
    WrongAnswer(
        task="1a",
        part_name="order",
        cause="Misjudges the two narrower margins by eye and swaps them.",
        code="""\
s = sorted(q1.fits, key=lambda k: np.linalg.norm(q1.fits[k]))
order = s[0] + s[2] + s[1]
""",
    ),
    WrongAnswer(
        task="1a",
        part_name="order",
        cause="Misjudges the two wider margins by eye and swaps them.",
        code="""\
s = sorted(q1.fits, key=lambda k: np.linalg.norm(q1.fits[k]))
order = s[1] + s[0] + s[2]
""",
    ),
    WrongAnswer(
        task="1a",
        part_name="order",
        cause="Gives only the picture with the smallest price.",
        code="""\
s = sorted(q1.fits, key=lambda k: np.linalg.norm(q1.fits[k]))
order = s[0]
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="width_P",
        cause="Gives the half width 1/||w||.",
        code="""\
width_P = 1 / np.linalg.norm(q1.w_P)
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="width_P",
        cause="Forgets the square root in the norm.",
        code="""\
width_P = 2 / (q1.w_P @ q1.w_P)
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="width_P",
        cause="Takes the norm of w itself as the width.",
        code="""\
width_P = np.linalg.norm(q1.w_P)
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="width_P",
        cause="Computes the norm as the sum of absolute values.",
        code="""\
width_P = 2 / np.abs(q1.w_P).sum()
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="objective_P",
        cause="Drops the half in front of the squared norm.",
        code="""\
w, xi = q1.w_P, q1.xi_P
objective_P = w @ w + q1.C * xi.sum()
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="objective_P",
        cause="Forgets to multiply the slacks by C.",
        code="""\
w, xi = q1.w_P, q1.xi_P
objective_P = 0.5 * (w @ w) + xi.sum()
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="objective_P",
        cause="Squares the slacks.",
        code="""\
w, xi = q1.w_P, q1.xi_P
objective_P = 0.5 * (w @ w) + q1.C * (xi ** 2).sum()
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="objective_P",
        cause="Charges only the misclassified points, whose slack exceeds 1.",
        code="""\
w, xi = q1.w_P, q1.xi_P
objective_P = 0.5 * (w @ w) + q1.C * xi[xi > 1].sum()
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="objective_Q",
        cause="Does not square the norm.",
        code="""\
w, xi = q1.w_Q, q1.xi_Q
objective_Q = 0.5 * np.linalg.norm(w) + q1.C * xi.sum()
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="objective_Q",
        cause="Averages the slacks instead of summing them.",
        code="""\
w, xi = q1.w_Q, q1.xi_Q
objective_Q = 0.5 * (w @ w) + q1.C * xi.mean()
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="objective_Q",
        cause="Squares a negative weight without brackets, so its square stays negative.",
        code="""\
w, xi = q1.w_Q, q1.xi_Q
objective_Q = 0.5 * (np.sign(w) * w ** 2).sum() + q1.C * xi.sum()
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="C_flip",
        cause="Loses a sign when moving terms across the equation.",
        code="""\
rP, rQ = 0.5 * q1.w_P @ q1.w_P, 0.5 * q1.w_Q @ q1.w_Q
sP, sQ = q1.xi_P.sum(), q1.xi_Q.sum()
C_flip = (rQ - rP) / (sQ - sP)
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="C_flip",
        cause="Divides the wrong way round when solving for C.",
        code="""\
rP, rQ = 0.5 * q1.w_P @ q1.w_P, 0.5 * q1.w_Q @ q1.w_Q
sP, sQ = q1.xi_P.sum(), q1.xi_Q.sum()
C_flip = (sP - sQ) / (rQ - rP)
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="C_flip",
        cause="Drops the half in front of both squared norms.",
        code="""\
rP, rQ = q1.w_P @ q1.w_P, q1.w_Q @ q1.w_Q
sP, sQ = q1.xi_P.sum(), q1.xi_Q.sum()
C_flip = (rQ - rP) / (sP - sQ)
""",
    ),
    WrongAnswer(
        task="1b",
        part_name="C_flip",
        cause="Reuses the slack terms already multiplied by the given C.",
        code="""\
rP, rQ = 0.5 * q1.w_P @ q1.w_P, 0.5 * q1.w_Q @ q1.w_Q
sP, sQ = q1.xi_P.sum(), q1.xi_Q.sum()
C_flip = (rQ - rP) / (q1.C * sP - q1.C * sQ)
""",
    ),
    WrongAnswer(
        task="1c",
        part_name="always_true",
        cause="Thinks less total slack must mean no more training errors.",
        code="""\
believed = ["width_falls", "norm_rises", "slack_falls", "errors_falls"]
always_true = "".join(k for k, claim in q1.claims.items() if claim in believed)
""",
    ),
    WrongAnswer(
        task="1c",
        part_name="always_true",
        cause="Thinks a narrower margin must hold no more support vectors.",
        code="""\
believed = ["width_falls", "norm_rises", "slack_falls", "supports_falls"]
always_true = "".join(k for k, claim in q1.claims.items() if claim in believed)
""",
    ),
    WrongAnswer(
        task="1c",
        part_name="always_true",
        cause="Takes every usual tendency for a guarantee.",
        code="""\
believed = ["width_falls", "norm_rises", "slack_falls", "supports_falls", "errors_falls"]
always_true = "".join(k for k, claim in q1.claims.items() if claim in believed)
""",
    ),
    WrongAnswer(
        task="1c",
        part_name="always_true",
        cause="Reads C as the strength of regularisation, so every direction is reversed.",
        code="""\
believed = ["width_rises", "norm_falls", "slack_rises"]
always_true = "".join(k for k, claim in q1.claims.items() if claim in believed)
""",
    ),
    WrongAnswer(
        task="1c",
        part_name="always_true",
        cause="Thinks the margin width grows with the norm of w.",
        code="""\
believed = ["width_rises", "norm_rises", "slack_falls"]
always_true = "".join(k for k, claim in q1.claims.items() if claim in believed)
""",
    ),
    WrongAnswer(
        task="2a",
        part_name="margins",
        cause="Lists f(x) without multiplying by the label.",
        code="""\
margins = q2.X @ q2.w + q2.b
""",
    ),
    WrongAnswer(
        task="2a",
        part_name="margins",
        cause="Leaves out the intercept.",
        code="""\
margins = q2.y * (q2.X @ q2.w)
""",
    ),
    WrongAnswer(
        task="2a",
        part_name="margins",
        cause="Uses the convention f(x) = w.x - b.",
        code="""\
margins = q2.y * (q2.X @ q2.w - q2.b)
""",
    ),
    WrongAnswer(
        task="2a",
        part_name="margins",
        cause="Omits the brackets, so the label does not multiply b.",
        code="""\
margins = q2.y * (q2.X @ q2.w) + q2.b
""",
    ),
    WrongAnswer(
        task="2a",
        part_name="margins",
        cause="Gives geometric margins, divided by the norm of w.",
        code="""\
margins = q2.y * (q2.X @ q2.w + q2.b) / np.linalg.norm(q2.w)
""",
    ),
    WrongAnswer(
        task="2a",
        part_name="margins",
        cause="Thinks a margin cannot be negative and takes absolute values.",
        code="""\
margins = np.abs(q2.X @ q2.w + q2.b)
""",
    ),
    WrongAnswer(
        task="2a",
        part_name="slacks",
        cause="Does not clip negative slack at zero.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
slacks = 1 - m
""",
    ),
    WrongAnswer(
        task="2a",
        part_name="slacks",
        cause="Measures slack from the decision boundary instead of the margin boundary.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
slacks = np.maximum(0, -m)
""",
    ),
    WrongAnswer(
        task="2a",
        part_name="slacks",
        cause="Thinks only misclassified points need slack.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
slacks = np.where(m < 0, 1 - m, 0)
""",
    ),
    WrongAnswer(
        task="2a",
        part_name="slacks",
        cause="Thinks slack cannot exceed 1.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
slacks = np.clip(1 - m, 0, 1)
""",
    ),
    WrongAnswer(
        task="2a",
        part_name="slacks",
        cause="Takes the absolute gap to the margin boundary on either side.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
slacks = np.abs(1 - m)
""",
    ),
    WrongAnswer(
        task="2a",
        part_name="slacks",
        cause="Treats slack as a distance in the plane.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
slacks = np.maximum(0, 1 - m) / np.linalg.norm(q2.w)
""",
    ),
    WrongAnswer(
        task="2a",
        part_name="slacks",
        cause="Ignores the minus sign of a negative margin when subtracting it from 1.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
slacks = np.maximum(0, 1 - np.abs(m))
""",
    ),
    WrongAnswer(
        task="2b",
        part_name="regions",
        cause="Classifies by f(x) without the label.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
regions = "".join("A" if v >= 1 else "B" if v > 0 else "C" if v == 0 else "D" for v in np.round(f, 9))
""",
    ),
    WrongAnswer(
        task="2b",
        part_name="regions",
        cause="Counts a point on the decision boundary as on the wrong side.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
regions = "".join("A" if v >= 1 else "B" if v > 0 else "D" for v in m)
""",
    ),
    WrongAnswer(
        task="2b",
        part_name="regions",
        cause="Thinks a point inside the margin is misclassified.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
regions = "".join("A" if v >= 1 else "C" if v == 0 else "D" for v in m)
""",
    ),
    WrongAnswer(
        task="2b",
        part_name="regions",
        cause="Thinks every correctly classified point is beyond its margin.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
regions = "".join("A" if v > 0 else "C" if v == 0 else "D" for v in m)
""",
    ),
    WrongAnswer(
        task="2b",
        part_name="regions",
        cause="Applies the thresholds for y f(x) to the slacks.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
regions = "".join("A" if v >= 1 else "B" if v > 0 else "C" if v == 0 else "D" for v in np.maximum(0, 1 - m))
""",
    ),
    WrongAnswer(
        task="2b",
        part_name="regions",
        cause="Confuses the decision boundary with the margin boundary in options A and C.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
regions = "".join("C" if v == 1 else "A" if v > 1 or v == 0 else "B" if v > 0 else "D" for v in m)
""",
    ),
    WrongAnswer(
        task="2c",
        part_name="distance",
        cause="Takes the slack itself as the distance.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
xi, norm = (1 - m).max(), np.linalg.norm(q2.w)
distance = xi
""",
    ),
    WrongAnswer(
        task="2c",
        part_name="distance",
        cause="Measures to the decision boundary.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
xi, norm = (1 - m).max(), np.linalg.norm(q2.w)
distance = abs(m.min()) / norm
""",
    ),
    WrongAnswer(
        task="2c",
        part_name="distance",
        cause="Divides by the squared norm.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
xi, norm = (1 - m).max(), np.linalg.norm(q2.w)
distance = xi / norm ** 2
""",
    ),
    WrongAnswer(
        task="2c",
        part_name="distance",
        cause="Multiplies by the norm instead of dividing.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
xi, norm = (1 - m).max(), np.linalg.norm(q2.w)
distance = xi * norm
""",
    ),
    WrongAnswer(
        task="2c",
        part_name="distance",
        cause="Scales the slack by the full margin width.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
xi, norm = (1 - m).max(), np.linalg.norm(q2.w)
distance = xi * 2 / norm
""",
    ),
    WrongAnswer(
        task="2c",
        part_name="distance",
        cause="Measures to the other class's margin boundary.",
        code="""\
f = q2.X @ q2.w + q2.b
m = np.round(q2.y * f, 9)
xi, norm = (1 - m).max(), np.linalg.norm(q2.w)
distance = abs(m.min() + 1) / norm
""",
    ),
    WrongAnswer(
        task="3a",
        part_name="losses",
        cause="Leaves the label out of the hinge.",
        code="""\
f = q3.X @ q3.w + q3.b
losses = np.maximum(0, 1 - f)
""",
    ),
    WrongAnswer(
        task="3a",
        part_name="losses",
        cause="Does not clip at zero.",
        code="""\
f = q3.X @ q3.w + q3.b
losses = 1 - q3.y * f
""",
    ),
    WrongAnswer(
        task="3a",
        part_name="losses",
        cause="Leaves the intercept out of the score.",
        code="""\
f = q3.X @ q3.w + q3.b
losses = np.maximum(0, 1 - q3.y * (q3.X @ q3.w))
""",
    ),
    WrongAnswer(
        task="3a",
        part_name="losses",
        cause="Gives the zero-one loss.",
        code="""\
f = q3.X @ q3.w + q3.b
losses = (q3.y * f <= 0).astype(int)
""",
    ),
    WrongAnswer(
        task="3a",
        part_name="losses",
        cause="Multiplies each loss by C already.",
        code="""\
f = q3.X @ q3.w + q3.b
losses = q3.C * np.maximum(0, 1 - q3.y * f)
""",
    ),
    WrongAnswer(
        task="3a",
        part_name="objective",
        cause="Leaves out the regulariser.",
        code="""\
f = q3.X @ q3.w + q3.b
objective = q3.C * np.maximum(0, 1 - q3.y * f).sum()
""",
    ),
    WrongAnswer(
        task="3a",
        part_name="objective",
        cause="Averages the losses instead of summing them.",
        code="""\
f = q3.X @ q3.w + q3.b
L = np.maximum(0, 1 - q3.y * f)
objective = 0.5 * (q3.w @ q3.w) + q3.C * L.mean()
""",
    ),
    WrongAnswer(
        task="3a",
        part_name="objective",
        cause="Drops the half in front of the squared norm.",
        code="""\
f = q3.X @ q3.w + q3.b
L = np.maximum(0, 1 - q3.y * f)
objective = q3.w @ q3.w + q3.C * L.sum()
""",
    ),
    WrongAnswer(
        task="3a",
        part_name="objective",
        cause="Does not square the norm.",
        code="""\
f = q3.X @ q3.w + q3.b
L = np.maximum(0, 1 - q3.y * f)
objective = 0.5 * np.linalg.norm(q3.w) + q3.C * L.sum()
""",
    ),
    WrongAnswer(
        task="3a",
        part_name="objective",
        cause="Puts C on the regulariser instead of the losses.",
        code="""\
f = q3.X @ q3.w + q3.b
L = np.maximum(0, 1 - q3.y * f)
objective = q3.C * 0.5 * (q3.w @ q3.w) + L.sum()
""",
    ),
    WrongAnswer(
        task="3a",
        part_name="objective",
        cause="Regularises the intercept too.",
        code="""\
f = q3.X @ q3.w + q3.b
L = np.maximum(0, 1 - q3.y * f)
objective = 0.5 * (q3.w @ q3.w + q3.b ** 2) + q3.C * L.sum()
""",
    ),
    WrongAnswer(
        task="3b",
        part_name="hinge",
        cause="Uses Python's max on an array.",
        code="""\
def hinge(y, f):
    return max(0, 1 - y * f)
""",
    ),
    WrongAnswer(
        task="3b",
        part_name="hinge",
        cause="Confuses np.max with np.maximum.",
        code="""\
def hinge(y, f):
    return np.max(1 - y * f, 0)
""",
    ),
    WrongAnswer(
        task="3b",
        part_name="hinge",
        cause="Returns the mean loss instead of one loss per point.",
        code="""\
def hinge(y, f):
    return np.maximum(0, 1 - y * f).mean()
""",
    ),
    WrongAnswer(
        task="3b",
        part_name="hinge",
        cause="Writes the perceptron loss, without the 1.",
        code="""\
def hinge(y, f):
    return np.maximum(0, -y * f)
""",
    ),
    WrongAnswer(
        task="3b",
        part_name="hinge",
        cause="Prints the result instead of returning it.",
        code="""\
def hinge(y, f):
    print(np.maximum(0, 1 - y * f))
""",
    ),
    WrongAnswer(
        task="3b",
        part_name="hinge",
        cause="Uses the predicted label instead of the score.",
        code="""\
def hinge(y, f):
    return np.maximum(0, 1 - y * np.sign(f))
""",
    ),
    WrongAnswer(
        task="3b",
        part_name="hinge",
        cause="Takes a dot product of labels and scores.",
        code="""\
def hinge(y, f):
    return np.maximum(0, 1 - np.dot(y, f))
""",
    ),
    WrongAnswer(
        task="3c",
        part_name="subgradient",
        cause="Forgets the regulariser's gradient w.",
        code="""\
def subgradient(w, b, X, y, C):
    active = y * (X @ w + b) < 1
    g_w = -C * (y[active] @ X[active])
    g_b = -C * y[active].sum()
    return g_w, g_b
""",
    ),
    WrongAnswer(
        task="3c",
        part_name="subgradient",
        cause="Loses the minus sign when differentiating the hinge.",
        code="""\
def subgradient(w, b, X, y, C):
    active = y * (X @ w + b) < 1
    g_w = w + C * (y[active] @ X[active])
    g_b = C * y[active].sum()
    return g_w, g_b
""",
    ),
    WrongAnswer(
        task="3c",
        part_name="subgradient",
        cause="Counts only misclassified points as active.",
        code="""\
def subgradient(w, b, X, y, C):
    active = y * (X @ w + b) < 0
    g_w = w - C * (y[active] @ X[active])
    g_b = -C * y[active].sum()
    return g_w, g_b
""",
    ),
    WrongAnswer(
        task="3c",
        part_name="subgradient",
        cause="Forgets C in the derivative in b.",
        code="""\
def subgradient(w, b, X, y, C):
    active = y * (X @ w + b) < 1
    g_w = w - C * (y[active] @ X[active])
    g_b = -y[active].sum()
    return g_w, g_b
""",
    ),
    WrongAnswer(
        task="3c",
        part_name="subgradient",
        cause="Averages over the points instead of summing.",
        code="""\
def subgradient(w, b, X, y, C):
    active = y * (X @ w + b) < 1
    g_w = w - C * (y[active] @ X[active]) / len(y)
    g_b = -C * y[active].sum() / len(y)
    return g_w, g_b
""",
    ),
    WrongAnswer(
        task="3c",
        part_name="subgradient",
        cause="Sums over all points, ignoring the flat part of the hinge.",
        code="""\
def subgradient(w, b, X, y, C):
    active = np.ones(len(y), dtype=bool)
    g_w = w - C * (y[active] @ X[active])
    g_b = -C * y[active].sum()
    return g_w, g_b
""",
    ),
    WrongAnswer(
        task="3c",
        part_name="subgradient",
        cause="Regularises the intercept too.",
        code="""\
def subgradient(w, b, X, y, C):
    active = y * (X @ w + b) < 1
    g_w = w - C * (y[active] @ X[active])
    g_b = b - C * y[active].sum()
    return g_w, g_b
""",
    ),
    WrongAnswer(
        task="3c",
        part_name="subgradient",
        cause="Sums without axis=0, collapsing the features into one number.",
        code="""\
def subgradient(w, b, X, y, C):
    active = y * (X @ w + b) < 1
    g_w = w - C * np.sum(y[active, None] * X[active])
    g_b = -C * y[active].sum()
    return g_w, g_b
""",
    ),
    WrongAnswer(
        task="3c",
        part_name="subgradient",
        cause="Leaves b out of the test for active points.",
        code="""\
def subgradient(w, b, X, y, C):
    active = y * (X @ w) < 1
    g_w = w - C * (y[active] @ X[active])
    g_b = -C * y[active].sum()
    return g_w, g_b
""",
    ),
    WrongAnswer(
        task="3c",
        part_name="subgradient",
        cause="Returns the descent direction instead of the subgradient.",
        code="""\
def subgradient(w, b, X, y, C):
    active = y * (X @ w + b) < 1
    g_w = w - C * (y[active] @ X[active])
    g_b = -C * y[active].sum()
    return -g_w, -g_b
""",
    ),
    WrongAnswer(
        task="3c",
        part_name="subgradient",
        cause="Adds w once per point, as in a per-sample update.",
        code="""\
def subgradient(w, b, X, y, C):
    active = y * (X @ w + b) < 1
    g_w = sum(w - C * a * yi * xi for a, yi, xi in zip(active, y, X))
    g_b = -C * y[active].sum()
    return g_w, g_b
""",
    ),
    WrongAnswer(
        task="4a",
        part_name="place_1",
        cause="Reads the KKT conditions as strict, so only a free point can be on the margin boundary.",
        code="""\
a = q4.alpha_a[0]
place_1 = "A" if a == 0 else "CD" if a == q4.C_a else "B"
""",
    ),
    WrongAnswer(
        task="4a",
        part_name="place_2",
        cause="Reads the KKT conditions as strict, so only a free point can be on the margin boundary.",
        code="""\
a = q4.alpha_a[1]
place_2 = "A" if a == 0 else "CD" if a == q4.C_a else "B"
""",
    ),
    WrongAnswer(
        task="4a",
        part_name="place_3",
        cause="Reads the KKT conditions as strict, so only a free point can be on the margin boundary.",
        code="""\
a = q4.alpha_a[2]
place_3 = "A" if a == 0 else "CD" if a == q4.C_a else "B"
""",
    ),
    WrongAnswer(
        task="4a",
        part_name="place_1",
        cause="Swaps the meanings of alpha = 0 and alpha = C.",
        code="""\
a = q4.alpha_a[0]
place_1 = "BCD" if a == 0 else "AB" if a == q4.C_a else "B"
""",
    ),
    WrongAnswer(
        task="4a",
        part_name="place_2",
        cause="Thinks alpha measures the violation: none at 0, inside the margin when free, misclassified at C.",
        code="""\
a = q4.alpha_a[1]
place_2 = "AB" if a == 0 else "D" if a == q4.C_a else "C"
""",
    ),
    WrongAnswer(
        task="4a",
        part_name="place_3",
        cause="Thinks every support vector is on the margin boundary, as in the hard margin.",
        code="""\
a = q4.alpha_a[2]
place_3 = "AB" if a == 0 else "B" if a == q4.C_a else "B"
""",
    ),
    WrongAnswer(
        task="4a",
        part_name="place_2",
        cause="Thinks any positive alpha allows slack.",
        code="""\
a = q4.alpha_a[1]
place_2 = "AB" if a == 0 else "BCD" if a == q4.C_a else "BCD"
""",
    ),
    WrongAnswer(
        task="4a",
        part_name="place_3",
        cause="Thinks a support vector cannot be misclassified.",
        code="""\
a = q4.alpha_a[2]
place_3 = "AB" if a == 0 else "BC" if a == q4.C_a else "B"
""",
    ),
    WrongAnswer(
        task="4b",
        part_name="w_optimal",
        cause="Leaves the labels out of the sum.",
        code="""\
w_optimal = q4.alpha @ q4.X
""",
    ),
    WrongAnswer(
        task="4b",
        part_name="w_optimal",
        cause="Sums over the free support vectors only.",
        code="""\
w_optimal = (q4.alpha * q4.y * (q4.alpha < q4.C)) @ q4.X
""",
    ),
    WrongAnswer(
        task="4b",
        part_name="w_optimal",
        cause="Adds the support vectors without weighting them by alpha.",
        code="""\
w_optimal = ((q4.alpha > 0) * q4.y) @ q4.X
""",
    ),
    WrongAnswer(
        task="4b",
        part_name="w_optimal",
        cause="Subtracts the positive class from the negative class.",
        code="""\
w_optimal = -(q4.alpha * q4.y) @ q4.X
""",
    ),
    WrongAnswer(
        task="4b",
        part_name="w_optimal",
        cause="Averages over the support vectors instead of summing.",
        code="""\
w_optimal = (q4.alpha * q4.y) @ q4.X / (q4.alpha > 0).sum()
""",
    ),
    WrongAnswer(
        task="4b",
        part_name="b_optimal",
        cause="Reads b from a support vector at the bound C.",
        code="""\
w = (q4.alpha * q4.y) @ q4.X
i = np.argmax(q4.alpha)
b_optimal = np.mean(q4.y[i] - q4.X[i] @ w)
""",
    ),
    WrongAnswer(
        task="4b",
        part_name="b_optimal",
        cause="Averages over all support vectors, bound ones included.",
        code="""\
w = (q4.alpha * q4.y) @ q4.X
i = q4.alpha > 0
b_optimal = np.mean(q4.y[i] - q4.X[i] @ w)
""",
    ),
    WrongAnswer(
        task="4b",
        part_name="b_optimal",
        cause="Flips the sign when solving for b.",
        code="""\
w = (q4.alpha * q4.y) @ q4.X
i = np.flatnonzero((q4.alpha > 0) & (q4.alpha < q4.C))[0]
b_optimal = q4.X[i] @ w - q4.y[i]
""",
    ),
    WrongAnswer(
        task="4b",
        part_name="b_optimal",
        cause="Sets f(x) = 1 on a free point whose label is -1.",
        code="""\
w = (q4.alpha * q4.y) @ q4.X
i = min(np.flatnonzero((q4.alpha > 0) & (q4.alpha < q4.C)), key=lambda j: q4.y[j])
b_optimal = 1 - q4.X[i] @ w
""",
    ),
    WrongAnswer(
        task="4b",
        part_name="b_optimal",
        cause="Takes a point with alpha = 0 to be the one on the margin boundary.",
        code="""\
w = (q4.alpha * q4.y) @ q4.X
i = np.argmin(q4.alpha)
b_optimal = np.mean(q4.y[i] - q4.X[i] @ w)
""",
    ),
    WrongAnswer(
        task="4b",
        part_name="b_optimal",
        cause="Puts the free support vector on the decision boundary.",
        code="""\
w = (q4.alpha * q4.y) @ q4.X
i = np.flatnonzero((q4.alpha > 0) & (q4.alpha < q4.C))[0]
b_optimal = -q4.X[i] @ w
""",
    ),
    WrongAnswer(
        task="4c",
        part_name="b_interval",
        cause="Thinks a solution with no free support vector means the solver failed.",
        code="""\
b_interval = []
""",
    ),
    WrongAnswer(
        task="4c",
        part_name="b_interval",
        cause="Uses only the points at the bound and ignores those with alpha = 0.",
        code="""\
w = (q4.alpha_c * q4.y_c) @ q4.x_c
r = q4.y_c - w * q4.x_c
bound = q4.alpha_c > 0
b_interval = sorted(r[bound])
""",
    ),
    WrongAnswer(
        task="4c",
        part_name="b_interval",
        cause="Uses only the points with alpha = 0 and ignores those at the bound.",
        code="""\
w = (q4.alpha_c * q4.y_c) @ q4.x_c
r = q4.y_c - w * q4.x_c
bound = q4.alpha_c > 0
b_interval = sorted(r[~bound])
""",
    ),
    WrongAnswer(
        task="4c",
        part_name="b_interval",
        cause="Thinks b is unique and gives the average over the support vectors for both ends.",
        code="""\
w = (q4.alpha_c * q4.y_c) @ q4.x_c
r = q4.y_c - w * q4.x_c
bound = q4.alpha_c > 0
b_interval = [r[bound].mean()] * 2
""",
    ),
    WrongAnswer(
        task="4c",
        part_name="b_interval",
        cause="Takes the loosest limit on each side instead of the tightest.",
        code="""\
w = (q4.alpha_c * q4.y_c) @ q4.x_c
r = q4.y_c - w * q4.x_c
bound = q4.alpha_c > 0
lower = bound == (q4.y_c < 0)
b_interval = [r[lower].min(), r[~lower].max()]
""",
    ),
    WrongAnswer(
        task="4c",
        part_name="b_interval",
        cause="Types the ends as [highest, lowest].",
        code="""\
w = (q4.alpha_c * q4.y_c) @ q4.x_c
r = q4.y_c - w * q4.x_c
bound = q4.alpha_c > 0
lower = bound == (q4.y_c < 0)
b_interval = [r[~lower].min(), r[lower].max()]
""",
    ),
    WrongAnswer(
        task="4d",
        part_name="alpha_and_label",
        cause="Takes dual_coef_ to be alpha itself, keeping its sign.",
        code="""\
alpha_and_label = [q4.dual_coef, np.sign(q4.dual_coef)]
""",
    ),
    WrongAnswer(
        task="4d",
        part_name="alpha_and_label",
        cause="Gives the label before alpha.",
        code="""\
alpha_and_label = [np.sign(q4.dual_coef), abs(q4.dual_coef)]
""",
    ),
    WrongAnswer(
        task="4d",
        part_name="alpha_and_label",
        cause="Writes the negative class as 0.",
        code="""\
alpha_and_label = [abs(q4.dual_coef), int(q4.dual_coef > 0)]
""",
    ),
    WrongAnswer(
        task="5a",
        part_name="P_by_hand",
        cause="Gives the Gram matrix without the labels.",
        code="""\
K = q5.X @ q5.X.T
P_by_hand = K.tolist()
""",
    ),
    WrongAnswer(
        task="5a",
        part_name="P_by_hand",
        cause="Keeps the minus sign of the maximised dual.",
        code="""\
K = q5.X @ q5.X.T
P_by_hand = (-np.outer(q5.y, q5.y) * K).tolist()
""",
    ),
    WrongAnswer(
        task="5a",
        part_name="P_by_hand",
        cause="Folds the half into P.",
        code="""\
K = q5.X @ q5.X.T
P_by_hand = (0.5 * np.outer(q5.y, q5.y) * K).tolist()
""",
    ),
    WrongAnswer(
        task="5a",
        part_name="P_by_hand",
        cause="Multiplies by only one of the two labels.",
        code="""\
K = q5.X @ q5.X.T
P_by_hand = (q5.y[:, None] * K).tolist()
""",
    ),
    WrongAnswer(
        task="5a",
        part_name="P_by_hand",
        cause="Multiplies in the wrong order and gets a features-by-features matrix.",
        code="""\
K = q5.X @ q5.X.T
P_by_hand = ((q5.y[:, None] * q5.X).T @ (q5.y[:, None] * q5.X)).tolist()
""",
    ),
    WrongAnswer(
        task="5b",
        part_name="dual_qp",
        cause="Does not negate the linear term when turning max into min.",
        code="""\
def dual_qp(X, y, C):
    n = len(y)
    P = np.outer(y, y) * (X @ X.T)
    q = np.ones(n)
    G = np.vstack([-np.eye(n), np.eye(n)])
    h = np.hstack([np.zeros(n), C * np.ones(n)])
    A = y.reshape(1, -1).astype(float)
    b = np.zeros(1)
    return P, q, G, h, A, b
""",
    ),
    WrongAnswer(
        task="5b",
        part_name="dual_qp",
        cause="Writes the hard-margin dual, without the upper bound C.",
        code="""\
def dual_qp(X, y, C):
    n = len(y)
    P = np.outer(y, y) * (X @ X.T)
    q = -np.ones(n)
    G = -np.eye(n)
    h = np.zeros(n)
    A = y.reshape(1, -1).astype(float)
    b = np.zeros(1)
    return P, q, G, h, A, b
""",
    ),
    WrongAnswer(
        task="5b",
        part_name="dual_qp",
        cause="Stacks the halves of h in the opposite order to G.",
        code="""\
def dual_qp(X, y, C):
    n = len(y)
    P = np.outer(y, y) * (X @ X.T)
    q = -np.ones(n)
    G = np.vstack([-np.eye(n), np.eye(n)])
    h = np.hstack([C * np.ones(n), np.zeros(n)])
    A = y.reshape(1, -1).astype(float)
    b = np.zeros(1)
    return P, q, G, h, A, b
""",
    ),
    WrongAnswer(
        task="5b",
        part_name="dual_qp",
        cause="Leaves the labels out of P.",
        code="""\
def dual_qp(X, y, C):
    n = len(y)
    P = X @ X.T
    q = -np.ones(n)
    G = np.vstack([-np.eye(n), np.eye(n)])
    h = np.hstack([np.zeros(n), C * np.ones(n)])
    A = y.reshape(1, -1).astype(float)
    b = np.zeros(1)
    return P, q, G, h, A, b
""",
    ),
    WrongAnswer(
        task="5b",
        part_name="dual_qp",
        cause="Leaves A as a flat vector.",
        code="""\
def dual_qp(X, y, C):
    n = len(y)
    P = np.outer(y, y) * (X @ X.T)
    q = -np.ones(n)
    G = np.vstack([-np.eye(n), np.eye(n)])
    h = np.hstack([np.zeros(n), C * np.ones(n)])
    A = y.astype(float)
    b = np.zeros(1)
    return P, q, G, h, A, b
""",
    ),
    WrongAnswer(
        task="5b",
        part_name="dual_qp",
        cause="Assumes alpha >= 0 is automatic and writes only the upper bound.",
        code="""\
def dual_qp(X, y, C):
    n = len(y)
    P = np.outer(y, y) * (X @ X.T)
    q = -np.ones(n)
    G = np.eye(n)
    h = C * np.ones(n)
    A = y.reshape(1, -1).astype(float)
    b = np.zeros(1)
    return P, q, G, h, A, b
""",
    ),
    WrongAnswer(
        task="5b",
        part_name="dual_qp",
        cause="Does not negate the rows for alpha >= 0.",
        code="""\
def dual_qp(X, y, C):
    n = len(y)
    P = np.outer(y, y) * (X @ X.T)
    q = -np.ones(n)
    G = np.vstack([np.eye(n), np.eye(n)])
    h = np.hstack([np.zeros(n), C * np.ones(n)])
    A = y.reshape(1, -1).astype(float)
    b = np.zeros(1)
    return P, q, G, h, A, b
""",
    ),
    WrongAnswer(
        task="5b",
        part_name="dual_qp",
        cause="Uses a matrix product between the labels and the Gram matrix.",
        code="""\
def dual_qp(X, y, C):
    n = len(y)
    P = np.outer(y, y) @ (X @ X.T)
    q = -np.ones(n)
    G = np.vstack([-np.eye(n), np.eye(n)])
    h = np.hstack([np.zeros(n), C * np.ones(n)])
    A = y.reshape(1, -1).astype(float)
    b = np.zeros(1)
    return P, q, G, h, A, b
""",
    ),
    WrongAnswer(
        task="5b",
        part_name="dual_qp",
        cause="Leaves the labels out of the equality constraint.",
        code="""\
def dual_qp(X, y, C):
    n = len(y)
    P = np.outer(y, y) * (X @ X.T)
    q = -np.ones(n)
    G = np.vstack([-np.eye(n), np.eye(n)])
    h = np.hstack([np.zeros(n), C * np.ones(n)])
    A = np.ones((1, n))
    b = np.zeros(1)
    return P, q, G, h, A, b
""",
    ),
    WrongAnswer(
        task="5b",
        part_name="dual_qp",
        cause="Hard-codes the three points of task 5a as the size.",
        code="""\
def dual_qp(X, y, C):
    n = 3
    P = np.outer(y, y) * (X @ X.T)
    q = -np.ones(n)
    G = np.vstack([-np.eye(n), np.eye(n)])
    h = np.hstack([np.zeros(n), C * np.ones(n)])
    A = y.reshape(1, -1).astype(float)
    b = np.zeros(1)
    return P, q, G, h, A, b
""",
    ),
    WrongAnswer(
        task="5c",
        part_name="read_alpha",
        cause="Compares solver output with 0 and C exactly.",
        code="""\
def read_alpha(alpha, X, y, C):
    tol = 0
    kinds = np.where(alpha <= tol, "zero", np.where(alpha >= C - tol, "bound", "free"))
    w = (alpha * y) @ X
    r = y - X @ w
    use = kinds == "free"
    if use.any():
        b = r[use].mean()
    else:
        lower = (kinds == "zero") == (y > 0)
        b = (r[lower].max() + r[~lower].min()) / 2
    return kinds.tolist(), b
""",
    ),
    WrongAnswer(
        task="5c",
        part_name="read_alpha",
        cause="Uses an absolute tolerance that does not scale with C.",
        code="""\
def read_alpha(alpha, X, y, C):
    tol = 1e-5
    kinds = np.where(alpha <= tol, "zero", np.where(alpha >= C - tol, "bound", "free"))
    w = (alpha * y) @ X
    r = y - X @ w
    use = kinds == "free"
    if use.any():
        b = r[use].mean()
    else:
        lower = (kinds == "zero") == (y > 0)
        b = (r[lower].max() + r[~lower].min()) / 2
    return kinds.tolist(), b
""",
    ),
    WrongAnswer(
        task="5c",
        part_name="read_alpha",
        cause="Does not handle the case with no free point.",
        code="""\
def read_alpha(alpha, X, y, C):
    tol = 1e-5 * C
    kinds = np.where(alpha <= tol, "zero", np.where(alpha >= C - tol, "bound", "free"))
    w = (alpha * y) @ X
    r = y - X @ w
    use = kinds == "free"
    b = r[use].mean()
    return kinds.tolist(), b
""",
    ),
    WrongAnswer(
        task="5c",
        part_name="read_alpha",
        cause="Averages b over all support vectors, bound ones included.",
        code="""\
def read_alpha(alpha, X, y, C):
    tol = 1e-5 * C
    kinds = np.where(alpha <= tol, "zero", np.where(alpha >= C - tol, "bound", "free"))
    w = (alpha * y) @ X
    r = y - X @ w
    use = kinds != "zero"
    if use.any():
        b = r[use].mean()
    else:
        lower = (kinds == "zero") == (y > 0)
        b = (r[lower].max() + r[~lower].min()) / 2
    return kinds.tolist(), b
""",
    ),
    WrongAnswer(
        task="5c",
        part_name="read_alpha",
        cause="Falls back to b = 0 when no point is free.",
        code="""\
def read_alpha(alpha, X, y, C):
    tol = 1e-5 * C
    kinds = np.where(alpha <= tol, "zero", np.where(alpha >= C - tol, "bound", "free"))
    w = (alpha * y) @ X
    r = y - X @ w
    use = kinds == "free"
    if use.any():
        b = r[use].mean()
    else:
        b = 0.0
    return kinds.tolist(), b
""",
    ),
    WrongAnswer(
        task="5c",
        part_name="read_alpha",
        cause="Falls back to the average over bound points when no point is free.",
        code="""\
def read_alpha(alpha, X, y, C):
    tol = 1e-5 * C
    kinds = np.where(alpha <= tol, "zero", np.where(alpha >= C - tol, "bound", "free"))
    w = (alpha * y) @ X
    r = y - X @ w
    use = kinds == "free"
    if use.any():
        b = r[use].mean()
    else:
        b = r[kinds == "bound"].mean()
    return kinds.tolist(), b
""",
    ),
    WrongAnswer(
        task="5c",
        part_name="read_alpha",
        cause="Builds w from the free support vectors only.",
        code="""\
def read_alpha(alpha, X, y, C):
    tol = 1e-5 * C
    kinds = np.where(alpha <= tol, "zero", np.where(alpha >= C - tol, "bound", "free"))
    w = (alpha * y * (kinds == "free")) @ X
    r = y - X @ w
    use = kinds == "free"
    if use.any():
        b = r[use].mean()
    else:
        lower = (kinds == "zero") == (y > 0)
        b = (r[lower].max() + r[~lower].min()) / 2
    return kinds.tolist(), b
""",
    ),
    WrongAnswer(
        task="5c",
        part_name="read_alpha",
        cause="Picks a tolerance so wide that it swallows free points near a bound.",
        code="""\
def read_alpha(alpha, X, y, C):
    tol = 0.01 * C
    kinds = np.where(alpha <= tol, "zero", np.where(alpha >= C - tol, "bound", "free"))
    w = (alpha * y) @ X
    r = y - X @ w
    use = kinds == "free"
    if use.any():
        b = r[use].mean()
    else:
        lower = (kinds == "zero") == (y > 0)
        b = (r[lower].max() + r[~lower].min()) / 2
    return kinds.tolist(), b
""",
    ),
    WrongAnswer(
        task="5c",
        part_name="read_alpha",
        cause="Leaves the labels out of w.",
        code="""\
def read_alpha(alpha, X, y, C):
    tol = 1e-5 * C
    kinds = np.where(alpha <= tol, "zero", np.where(alpha >= C - tol, "bound", "free"))
    w = alpha @ X
    r = y - X @ w
    use = kinds == "free"
    if use.any():
        b = r[use].mean()
    else:
        lower = (kinds == "zero") == (y > 0)
        b = (r[lower].max() + r[~lower].min()) / 2
    return kinds.tolist(), b
""",
    ),
]
