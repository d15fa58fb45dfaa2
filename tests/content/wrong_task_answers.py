# ruff: noqa: E501, W291
# fmt: off
"""Wrong answers to whole tasks of both assignments.

A model wrote them from the blank notebooks and the statements alone, and the causes are model-labelled. They are not
the work of real students. Each entry is (task, cause, code). The code runs after its task's SETUP_CODE, which binds
the parameters of `q` and a correct solution, and overwrites the values that the mistake affects. Do not edit an entry
to suit the checkers.
"""

_IMPORTS = "import numpy as np\nnorm = np.linalg.norm\n"
_SMO_SETUP = """
def step(alpha, i, j, K, y, c, eta=None, sign=1, lo_hi=None, flat=True):
    a = np.array(alpha, float); v = y - K @ (a * y); s = y[i] * y[j]
    e = K[i, i] + K[j, j] - 2 * K[i, j] if eta is None else eta
    if s < 0: L, H = max(0, a[j] - a[i]), min(c[j], c[i] + a[j] - a[i])
    else: L, H = max(0, a[i] + a[j] - c[i]), min(c[j], a[i] + a[j])
    if lo_hi: L, H = lo_hi
    g = sign * y[j] * (v[j] - v[i])
    if abs(e) > 1e-12: new = min(max(a[j] + g / e, L), H)
    elif flat: new = H if g > 0 else L
    else: return a
    a[i] += s * (a[j] - new); a[j] = new
    return a
def pair(a, K, y, c):
    v = y - K @ (a * y); t = 1e-10 * c
    up = np.where(y > 0, a < c - t, a > t); down = np.where(y > 0, a > t, a < c - t)
    return int(np.argmax(np.where(up, v, -np.inf))), int(np.argmin(np.where(down, v, np.inf)))
def solve(K, y, c, steps=5000, tol=1e-5):
    a = np.zeros(len(y))
    for _ in range(steps):
        i, j = pair(a, K, y, c); v = y - K @ (a * y)
        if v[i] - v[j] < tol: break
        a = step(a, i, j, K, y, c)
    return a
"""
_Q2_SETUP = "w, b, X, y = np.array(q.w), q.b, np.array(q.X), np.array(q.y)\nf = X @ w + b\nm = np.round(y * f, 9)\nxi = np.maximum(0, 1 - m)\n"
SETUP_CODE = {
    "1a": "by_width = sorted(q.fits, key=lambda k: -1 / norm(q.fits[k]))",
    "1b": """C, wP, wQ = q.C, np.array(q.w_P), np.array(q.w_Q)
xP, xQ = np.array(q.xi_P), np.array(q.xi_Q)
def work(J):
    a, b = J(wP, xP, 0) - J(wQ, xQ, 0), J(wP, xP, 1) - J(wQ, xQ, 1)
    return J(wP, xP, C), J(wQ, xQ, C), a / (a - b)
width_P = 2 / norm(wP)
objective_P, objective_Q, C_flip = work(lambda w, x, C: w @ w / 2 + C * x.sum())""",
    "1c": """true = {"width_falls", "slack_falls", "norm_rises"}
pick = lambda s: "".join(k for k, v in q.claims.items() if v in s)""",
    "2a": _Q2_SETUP + "margins, slacks = m, xi",
    "2b": _Q2_SETUP + 'where = lambda m: "".join("A" if t >= 1 else "B" if t > 0 else "C" if t == 0 else "D" for t in m)',
    "2c": _Q2_SETUP + "k = np.argmax(xi)",
    "3a": _Q2_SETUP + "C = q.C\nlosses = xi\nJ = lambda l: w @ w / 2 + C * np.sum(l)\nobjective = J(xi)",
    "3b": "",
    "3c": "",
    "4a": """def places(zero="AB", free="B", bound="BCD"):
    return [zero if a == 0 else bound if a == q.C_a else free for a in q.alpha_a]""",
    "4b": """X, y, a, C = np.array(q.X), np.array(q.y), np.array(q.alpha), q.C
w = (a * y) @ X
free = np.flatnonzero((a > 1e-9) & (a < C - 1e-9)); k = free[0]
w_optimal, b_optimal = w, y[k] - w @ X[k]""",
    "4c": """x, y, a = np.array(q.x_c), np.array(q.y_c), np.array(q.alpha_c)
w = (a * y) @ x
def ends(v): 
    low = (a > 0) == (y < 0)
    return [v[low].max(), v[~low].min()]
v = y - w * x""",
    "4d": "d = q.dual_coef",
    "5a": "X, y = np.array(q.X), np.array(q.y)",
    "5b": """def parts(X, y, C):
    n = len(y)
    return dict(P=np.outer(y, y) * (X @ X.T), q=-np.ones(n), G=np.vstack([-np.eye(n), np.eye(n)]),
                h=np.r_[np.zeros(n), C * np.ones(n)], A=y.reshape(1, -1) * 1.0, b=np.zeros(1))
def but(X, y, C, **changed):
    return tuple({**parts(X, y, C), **changed}.values())""",
    "5c": """def sort(alpha, C, t):
    return np.where(alpha <= t, "zero", np.where(alpha >= C - t, "bound", "free"))
def offset(k, alpha, X, y):
    v = y - X @ ((alpha * y) @ X)
    if (k == "free").any(): return v[k == "free"].mean()
    low = (k == "zero") == (y > 0)
    return np.mean([e(v[s]) for e, s in ((max, low), (min, ~low)) if s.any()])""",
    "6a": "", "7a": _SMO_SETUP, "7b": _SMO_SETUP, "7c": _SMO_SETUP, "8a": "", "8b": "", "9a": "", "9b": "h = 1e-5", "10a": "",
}
SETUP_CODE = {task: _IMPORTS + code + "\n" for task, code in SETUP_CODE.items()}
_OBJECTIVE_TEMPLATE = "objective_P, objective_Q, C_flip = work(lambda w, x, C: %s)"
_SUBGRADIENT_PREFIX = "def subgradient(w, b, X, y, C):\n    f = X @ w + b; v = y * f < 1\n    "
_DUAL_QP_TEMPLATE = "def dual_qp(X, y, C):\n    n = len(y)\n    return but(X, y, C, %s)"
_READ_ALPHA_PREFIX = "def read_alpha(alpha, X, y, C):\n    k = sort(alpha, C, 1e-5 * C); v = y - X @ ((alpha * y) @ X)\n    "
_REGIONS_TEMPLATE = "place_1, place_2, place_3 = places(%s)"

SOFT_MARGIN_ANSWERS = [
    ("1a", "Thinks a larger C gives a wider margin, so the order is reversed.", "order = ''.join(by_width[::-1])"),
    ("1a", "Sees the widest margin, but mixes up the two narrower pictures.", "order = [by_width[0], by_width[2], by_width[1]]"),
    ("1b", "Takes the width as 1/‖w‖, one side only.", "width_P = round(1 / norm(wP), 2)"),
    ("1b", "Forgets the square root in the width: 2/‖w‖².", "width_P = round(2 / (wP @ wP), 2)"),
    ("1b", "Gives ‖w‖ itself as the width.", "width_P = round(norm(wP), 2)"),
    ("1b", "Takes the norm as the sum of absolute values in the width.", "width_P = 2 / abs(wP).sum()"),
    ("1b", "Computes Q's width instead of P's.", "width_P = 2 / norm(wQ)"),
    ("1b", "Turns the width's fraction over: ‖w‖/2.", "width_P = norm(wP) / 2"),
    ("1b", "Drops the ½ everywhere.", _OBJECTIVE_TEMPLATE % "w @ w + C * x.sum()"),
    ("1b", "Does not square the norm, anywhere.", _OBJECTIVE_TEMPLATE % "norm(w) / 2 + C * x.sum()"),
    ("1b", "Squares the slacks, everywhere.", _OBJECTIVE_TEMPLATE % "w @ w / 2 + C * (x ** 2).sum()"),
    ("1b", "Averages the slacks instead of summing, everywhere.", _OBJECTIVE_TEMPLATE % "w @ w / 2 + C * x.mean()"),
    ("1b", "Puts C on the norm instead of the slacks.", _OBJECTIVE_TEMPLATE % "C * (w @ w) / 2 + x.sum()"),
    ("1b", "Leaves C out of the two objectives.", "objective_P, objective_Q = wP @ wP / 2 + xP.sum(), wQ @ wQ / 2 + xQ.sum()"),
    ("1b", "Applies the ½ to the whole sum.", _OBJECTIVE_TEMPLATE % "(w @ w + C * x.sum()) / 2"),
    ("1b", "Turns C_flip's fraction over.", "C_flip = round(1 / C_flip, 2)"),
    ("1b", "Subtracts in the same order above and below, so C_flip is negative.", "C_flip = -C_flip"),
    ("1b", "Drops the ½ only while solving for C_flip.", "C_flip = (wQ @ wQ - wP @ wP) / (xP.sum() - xQ.sum())"),
    ("1b", "Keeps the given C in the slack terms when solving for C_flip.", "C_flip = C_flip / C"),
    ("1b", "Swaps the two objectives.", "objective_P, objective_Q = objective_Q, objective_P"),
    ("1b", "Squares a negative entry without brackets, so its square is negative.", "objective_P, objective_Q = [(w * abs(w)).sum() / 2 + C * x.sum() for w, x in ((wP, xP), (wQ, xQ))]"),
    ("1c", "Believes that training errors cannot rise with C.", "always_true = pick(true | {'errors_falls'})"),
    ("1c", "Believes that the support vectors can only get fewer as C grows.", "always_true = pick(true | {'supports_falls'})"),
    ("1c", "Has C's direction backwards.", "always_true = pick({'width_rises', 'slack_rises', 'norm_falls'}) or 'A'"),
    ("1c", "Gives only the first true claim and stops.", "always_true = pick(true)[:1]"),
    ("2a", "Lists f(x) without the label, and takes the slacks from it.", "margins = f; slacks = np.maximum(0, 1 - f)"),
    ("2a", "Forgets b.", "margins = y * (X @ w); slacks = np.maximum(0, 1 - margins)"),
    ("2a", "Subtracts b, as in w·x − b.", "margins = y * (X @ w - b); slacks = np.maximum(0, 1 - margins)"),
    ("2a", "Multiplies only w·x by y, and adds b afterwards.", "margins = y * (X @ w) + b; slacks = np.maximum(0, 1 - margins)"),
    ("2a", "Divides by ‖w‖, giving geometric margins.", "margins = np.round(m / norm(w), 2); slacks = np.maximum(0, 1 - margins)"),
    ("2a", "Does not clip the slacks at zero.", "slacks = 1 - m"),
    ("2a", "Measures slack from the decision boundary: max(0, −y f).", "slacks = np.maximum(0, -m)"),
    ("2a", "Gives slack only to misclassified points.", "slacks = np.where(m < 0, xi, 0)"),
    ("2a", "Takes the absolute value of 1 − y f instead of clipping.", "slacks = abs(1 - m)"),
    ("2a", "Thinks slack cannot exceed 1.", "slacks = np.minimum(1, xi)"),
    ("2a", "Drops the sign of a negative margin when finding slack: 1 − |y f|.", "slacks = np.maximum(0, 1 - abs(m))"),
    ("2a", "Subtracts the wrong way round: max(0, y f − 1).", "slacks = np.maximum(0, m - 1)"),
    ("2b", "Reads the regions from f(x), without the label.", "regions = where(np.round(f, 9))"),
    ("2b", "Calls every point with slack misclassified.", "regions = ''.join('A' if t >= 1 else 'D' for t in m)"),
    ("2b", "Counts a point on the decision boundary as on the wrong side.", "regions = where(m).replace('C', 'D')"),
    ("2b", "Applies the margin's thresholds to the slacks.", "regions = where(xi)"),
    ("2b", "Calls every correctly classified point A.", "regions = where(m).replace('B', 'A')"),
    ("2c", "Gives the slack itself as the distance.", "distance = xi[k]"),
    ("2c", "Measures to the decision boundary.", "distance = round(abs(m[k]) / norm(w), 2)"),
    ("2c", "Divides the slack by ‖w‖².", "distance = round(xi[k] / (w @ w), 2)"),
    ("2c", "Multiplies the slack by ‖w‖.", "distance = round(xi[k] * norm(w), 2)"),
    ("2c", "Multiplies the slack by the whole width 2/‖w‖.", "distance = round(2 * xi[k] / norm(w), 2)"),
    ("2c", "Measures to the other class's margin boundary.", "distance = round(abs(m[k] + 1) / norm(w), 2)"),
    ("3a", "Ignores the labels in the losses.", "losses = np.maximum(0, 1 - f); objective = J(losses)"),
    ("3a", "Forgets b in the scores.", "losses = np.maximum(0, 1 - y * (X @ w)); objective = J(losses)"),
    ("3a", "Lets losses go negative.", "losses = 1 - m; objective = J(losses)"),
    ("3a", "Uses the 0-1 loss.", "losses = (m <= 0) * 1; objective = J(losses)"),
    ("3a", "Lists the losses already multiplied by C.", "losses = C * xi"),
    ("3a", "Leaves the norm's term out of the objective.", "objective = C * xi.sum()"),
    ("3a", "Includes b in the norm.", "objective += b * b / 2"),
    ("3a", "Averages the losses in the objective.", "objective = w @ w / 2 + C * xi.mean()"),
    ("3a", "Multiplies the whole objective by C.", "objective = C * (w @ w / 2 + xi.sum())"),
    ("3b", "Uses Python's max on arrays.", "def hinge(y, f):\n    return max(0, 1 - y * f)"),
    ("3b", "Uses np.max in place of np.maximum.", "def hinge(y, f):\n    return np.max(1 - y * f, 0)"),
    ("3b", "Returns the mean loss, not each point's.", "def hinge(y, f):\n    return np.maximum(0, 1 - y * f).mean()"),
    ("3b", "Prints the result instead of returning it.", "def hinge(y, f):\n    print(np.maximum(0, 1 - y * f))"),
    ("3b", "Uses the residual y − f as in regression.", "def hinge(y, f):\n    return np.maximum(0, y - f)"),
    ("3b", "Returns inside the loop, after the first point.", "def hinge(y, f):\n    out = []\n    for a, s in zip(y, f):\n        out.append(max(0, 1 - a * s))\n        return out"),
    ("3c", "Loses the minus sign of the hinge's slope.", _SUBGRADIENT_PREFIX + "return w + C * y[v] @ X[v], C * y[v].sum()"),
    ("3c", "Forgets the norm's gradient w.", _SUBGRADIENT_PREFIX + "return -C * y[v] @ X[v], -C * y[v].sum()"),
    ("3c", "Sums over all the points, not only the violators.", _SUBGRADIENT_PREFIX + "return w - C * y @ X, -C * y.sum()"),
    ("3c", "Sums over misclassified points only.", _SUBGRADIENT_PREFIX + "v = y * f < 0\n    return w - C * y[v] @ X[v], -C * y[v].sum()"),
    ("3c", "Forgets C in g_b only.", _SUBGRADIENT_PREFIX + "return w - C * y[v] @ X[v], -y[v].sum()"),
    ("3c", "Adds w once for each point, inside the loop.", _SUBGRADIENT_PREFIX + "return len(y) * w - C * y[v] @ X[v], -C * y[v].sum()"),
    ("3c", "Leaves b out when finding the violators.", _SUBGRADIENT_PREFIX + "v = y * (X @ w) < 1\n    return w - C * y[v] @ X[v], -C * y[v].sum()"),
    ("3c", "Starts with g_w = w and updates in place, so w changes during the loop.", "def subgradient(w, b, X, y, C):\n    g, gb = w, 0\n    for x, t in zip(X, y):\n        if t * (w @ x + b) < 1:\n            g -= C * t * x; gb -= C * t\n    return g, gb"),
    ("4a", "Takes the three cases as strict: α = 0 is beyond only, α = C is inside or wrong only.", _REGIONS_TEMPLATE % "'A', 'B', 'CD'"),
    ("4a", "Thinks α = C means misclassified.", _REGIONS_TEMPLATE % "bound='D'"),
    ("4a", "Thinks a free α means inside the margin.", _REGIONS_TEMPLATE % "free='C'"),
    ("4a", "Swaps the meanings of α = 0 and α = C.", _REGIONS_TEMPLATE % "'BCD', 'B', 'AB'"),
    ("4b", "Leaves the labels out of w, and finds b from that w.", "w_optimal = a @ X; b_optimal = y[k] - w_optimal @ X[k]"),
    ("4b", "Sums w over the free points only, and finds b from that w.", "w_optimal = (a * y)[free] @ X[free]; b_optimal = y[k] - w_optimal @ X[k]"),
    ("4b", "Takes b from a point with α = C.", "k = np.argmax(a); b_optimal = y[k] - w @ X[k]"),
    ("4b", "Averages b over all the support vectors, bound ones too.", "b_optimal = round((y - X @ w)[a > 0].mean(), 2)"),
    ("4b", "Has b's sign backwards: w·x − y.", "b_optimal = -b_optimal"),
    ("4b", "Uses b = 1 − w·x at a free point whose label is −1.", "k = free[np.argmin(y[free])]; b_optimal = 1 - w @ X[k]"),
    ("4b", "Puts the free point on the decision boundary: b = −w·x.", "b_optimal = -w @ X[k]"),
    ("4c", "Thinks that no free point means the solver failed.", "b_interval = []"),
    ("4c", "Uses only the two bound points' conditions.", "b_interval = sorted(v[a > 0])"),
    ("4c", "Uses only the conditions of the points with α = 0.", "b_interval = sorted(v[a == 0])"),
    ("4c", "Thinks b is unique, and gives the midpoint twice.", "b_interval = [np.mean(ends(v))] * 2"),
    ("4d", "Reads dual_coef_ as α itself, sign and all.", "alpha_and_label = [d, np.sign(d)]"),
    ("4d", "Gives the label first.", "alpha_and_label = [np.sign(d), abs(d)]"),
    ("5a", "Gives the Gram matrix without the labels.", "P_by_hand = (X @ X.T).tolist()"),
    ("5a", "Puts the ½ into P.", "P_by_hand = np.outer(y, y) * (X @ X.T) / 2"),
    ("5a", "Multiplies the wrong way round, XᵀX, over features.", "Z = y[:, None] * X; P_by_hand = Z.T @ Z"),
    ("5b", "Keeps q = +1 from the maximisation.", _DUAL_QP_TEMPLATE % "q=np.ones(n)"),
    ("5b", "Leaves out the upper bound, as for the hard margin.", _DUAL_QP_TEMPLATE % "G=-np.eye(n), h=np.zeros(n)"),
    ("5b", "Stacks h in the opposite order to G.", _DUAL_QP_TEMPLATE % "h=np.r_[C * np.ones(n), np.zeros(n)]"),
    ("5b", "Writes y * y.T on a flat y, which is all ones, so P has no labels.", _DUAL_QP_TEMPLATE % "P=(y * y.T) * (X @ X.T)"),
    ("5b", "Uses a row of ones for A, forgetting the labels.", _DUAL_QP_TEMPLATE % "A=np.ones((1, n))"),
    ("5c", "Compares α with 0 and C exactly.", _READ_ALPHA_PREFIX + "k = sort(alpha, C, 0)\n    return list(k), offset(k, alpha, X, y)"),
    ("5c", "Uses a fixed tolerance that does not scale with C.", _READ_ALPHA_PREFIX + "k = sort(alpha, C, 1e-5)\n    return list(k), offset(k, alpha, X, y)"),
    ("5c", "Averages over the free points even when there are none.", _READ_ALPHA_PREFIX + "return list(k), v[k == 'free'].mean()"),
    ("5c", "Averages b over all the support vectors.", _READ_ALPHA_PREFIX + "return list(k), v[k != 'zero'].mean()"),
]

_GRAM_PREFIX = "def rbf_gram(A, B, gamma):\n    D = A[:, None] - B[None]\n    return "
_SMO_STEP_PREFIX = "def smo_step(alpha, i, j, K, y, c):\n    "
_CHOOSE_PAIR_PREFIX = "def choose_pair(alpha, K, y, c):\n    v = y - K @ (alpha * y)\n    "
_INTERCEPT_PREFIX = "def find_intercept(alpha, K, y, c):\n    v = y - K @ (alpha * y); free = (alpha > 1e-9) & (alpha < c - 1e-9)\n    low = (alpha < 1e-9) == (y > 0)\n    "
_SCORES_PREFIX = "def kernel_scores(X_new, X, y, alpha, b, k):\n    return "
_WEIGHTED_OBJECTIVE_PREFIX = "def weighted_objective(w, b, X, y, C, weight):\n    xi = np.maximum(0, 1 - y * (X @ w + b))\n    return "
_PASSES_CHECK_PREFIX = "def passes_check(J, u, g):\n    E = h * np.eye(len(u))\n    lo = np.array([(J(u) - J(u - e)) / h for e in E]); hi = np.array([(J(u + e) - J(u)) / h for e in E])\n    return "

BUILD_SVM_ANSWERS = [
    ("6a", "Does not square the distance.", _GRAM_PREFIX + "np.exp(-gamma * norm(D, axis=2))"),
    ("6a", "Treats γ as the width σ.", _GRAM_PREFIX + "np.exp(-(D ** 2).sum(2) / (2 * gamma ** 2))"),
    ("6a", "Squares after summing the differences.", _GRAM_PREFIX + "np.exp(-gamma * D.sum(2) ** 2)"),
    ("6a", "Forgets the 2 in the expansion of the squared distance.", _GRAM_PREFIX + "np.exp(-gamma * ((A ** 2).sum(1)[:, None] + (B ** 2).sum(1) - A @ B.T))"),
    ("6a", "Forgets the axis of the norm, and gets one number.", _GRAM_PREFIX + "np.exp(-gamma * norm(D) ** 2)"),
    ("7a", "Does not clip the step to the box.", _SMO_STEP_PREFIX + "return step(alpha, i, j, K, y, c, lo_hi=(-1e9, 1e9))"),
    ("7a", "Clips α_j to its own box only, forgetting α_i's.", _SMO_STEP_PREFIX + "return step(alpha, i, j, K, y, c, lo_hi=(0, c[j]))"),
    ("7a", "Uses one bound, c[j], for both points, as in the textbook.", _SMO_STEP_PREFIX + "return step(alpha, i, j, K, y, np.full(len(y), c[j]))"),
    ("7a", "Steps with the wrong sign, mixing v with Platt's E.", _SMO_STEP_PREFIX + "return step(alpha, i, j, K, y, c, sign=-1)"),
    ("7a", "Skips the pair when η is 0, as simplified SMO does.", _SMO_STEP_PREFIX + "return step(alpha, i, j, K, y, c, flat=False)"),
    ("7a", "Forgets the 2 in η.", _SMO_STEP_PREFIX + "return step(alpha, i, j, K, y, c, eta=K[i, i] + K[j, j] - K[i, j])"),
    ("7a", "Updates α_j and forgets to move α_i.", _SMO_STEP_PREFIX + "a = step(alpha, i, j, K, y, c); a[i] = alpha[i]\n    return a"),
    ("7b", "Takes the largest and smallest v, ignoring the bounds.", _CHOOSE_PAIR_PREFIX + "return np.argmax(v), np.argmin(v)"),
    ("7b", "Ignores the labels when deciding which points can move which way.", _CHOOSE_PAIR_PREFIX + "return np.argmax(np.where(alpha < c, v, -np.inf)), np.argmin(np.where(alpha > 0, v, np.inf))"),
    ("7b", "Returns positions within the masked arrays, not the points' indices.", _CHOOSE_PAIR_PREFIX + "up = np.where(y > 0, alpha < c, alpha > 0); down = np.where(y > 0, alpha > 0, alpha < c)\n    return np.argmax(v[up]), np.argmin(v[down])"),
    ("7c", "Stops after too few steps.", "def solve_dual(K, y, c):\n    return solve(K, y, c, steps=10)"),
    ("7c", "Uses the largest bound for every point.", "def solve_dual(K, y, c):\n    return solve(K, y, np.full(len(y), c.max()))"),
    ("7c", "Throws the step's result away, so α stays zero.", "def solve_dual(K, y, c):\n    a = np.zeros(len(y))\n    for _ in range(20):\n        step(a, *pair(a, K, y, c), K, y, c)\n    return a"),
    ("7c", "Climbs the gradient with clipping, ignoring the equality constraint.", "def solve_dual(K, y, c):\n    Q = np.outer(y, y) * K; a = np.zeros(len(y)); r = 1 / norm(Q)\n    for _ in range(500):\n        a = np.clip(a + r * (1 - Q @ a), 0, c)\n    return a"),
    ("8a", "Averages v over all the support vectors.", _INTERCEPT_PREFIX + "return v[alpha > 1e-9].mean()"),
    ("8a", "Returns 0 when no point is free.", _INTERCEPT_PREFIX + "return v[free].mean() if free.any() else 0.0"),
    ("8a", "Leaves the labels out of the sum in v.", _INTERCEPT_PREFIX + "v = y - K @ alpha\n    return v[free].mean() if free.any() else v[low].max()"),
    ("8a", "Tests for free points against the largest bound, not each point's own.", _INTERCEPT_PREFIX + "free = (alpha > 1e-9) & (alpha < c.max() - 1e-9)\n    return v[free].mean() if free.any() else v[low].max()"),
    ("8b", "Leaves the labels out.", _SCORES_PREFIX + "k(X_new, X) @ alpha + b"),
    ("8b", "Returns predicted labels, not scores.", _SCORES_PREFIX + "np.sign(k(X_new, X) @ (alpha * y) + b)"),
    ("8b", "Adds b inside the sum, once for each training point.", _SCORES_PREFIX + "(k(X_new, X) * alpha * y + b).sum(1)"),
    ("8b", "Ignores k and uses the linear kernel.", _SCORES_PREFIX + "X_new @ X.T @ (alpha * y) + b"),
    ("9a", "Weights every point, not only the +1 class.", _WEIGHTED_OBJECTIVE_PREFIX + "w @ w / 2 + C * weight * xi.sum()"),
    ("9a", "Weights the −1 class.", _WEIGHTED_OBJECTIVE_PREFIX + "w @ w / 2 + C * np.where(y < 0, weight, 1) @ xi"),
    ("9a", "Prices the +1 class at weight, not C × weight.", _WEIGHTED_OBJECTIVE_PREFIX + "w @ w / 2 + np.where(y > 0, weight, C) @ xi"),
    ("9b", "Compares g with the central difference.", _PASSES_CHECK_PREFIX + "bool(np.all(abs((lo + hi) / 2 - g) <= 1e-3))"),
    ("9b", "Returns after the first coordinate.", _PASSES_CHECK_PREFIX + "bool(lo[0] - 1e-3 <= g[0] <= hi[0] + 1e-3)"),
    ("9b", "Allows nothing for rounding.", _PASSES_CHECK_PREFIX + "bool(np.all((lo <= g) & (g <= hi)))"),
    ("10a", "Leaves the rare class unweighted, with the defaults.", "settings = [1, 0.5, 1]"),
    ("10a", "Tunes on the training error, and overfits with huge C and γ.", "settings = [1000, 100, 9]"),
]
