
// Answer forms that work without Python. rounds.py precomputes each part's key and recognized wrong answers, and this
// script compares the reader's answer with them. All HTML comes from Python; the reader's text is never inserted as HTML.
// site.js is the widgets' script followed by this file, which uses its number parser and its message formatter.

/**
 * @typedef {object} Part One answer field, as `serialize_parts` in serialization.py returns it.
 * @typedef {{reason: string, values?: object}} Fault A message key, and the values of its placeholders.
 * @typedef {{status: string, reason?: string, values?: object}} PartResult A Status, with the Fault of a wrong answer.
 * @typedef {{words: Object<string, string>, separators: string}} Locale
 *   HTML messages by key, and a regular expression for what may separate the letters of a choice.
 */

/** The values are also CSS classes, and the ends of message keys. */
const Status = Object.freeze({ RIGHT: "right", WRONG: "wrong", UNANSWERED: "unanswered" });
const STATUS_ICONS = { [Status.RIGHT]: "✓", [Status.WRONG]: "✗", [Status.UNANSWERED]: "○" };

// Grading

/**
 * Grade the text `answer` to `part`. A test holds the result equal to that of `grade_answer` in parts.py.
 * @returns {PartResult}
 */
function gradeAnswer(part, answer, separators) {
  if (!answer.trim()) return { status: Status.UNANSWERED };
  try {
    const fault = part.kind === "numbers" ? findNumbersFault(part, answer) : findChoiceFault(part, answer, separators);
    if (!fault) return { status: Status.RIGHT };
    return { status: Status.WRONG, reason: fault.reason, values: fault.values };
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    const options = [...(part.options ?? "")].join(", ");
    return { status: Status.WRONG, reason: error.message, values: { options } };
  }
}

/** Return true if the arrays have the same length, and no entries differ by more than `tolerance`. */
function isWithinTolerance(actual, expected, tolerance) {
  return actual.length === expected.length && expected.every((value, i) => Math.abs(actual[i] - value) <= tolerance);
}

/** Return the 1-based position of the flat `index` in an array of `shape`, such as "(2)" or "(1, 3)". */
function formatEntryPosition(index, shape) {
  if (shape.length <= 1) return `(${index + 1})`;
  const row = Math.floor(index / shape[1]);
  const column = index % shape[1];
  return `(${row + 1}, ${column + 1})`;
}

/**
 * Return the fault in the text `answer` to a numeric part, or null if it is correct. Throw if it cannot be parsed.
 * @returns {?Fault}
 */
function findNumbersFault({ key, tolerance, shape, wrong: wrongAnswers }, answer) {
  const isScalar = shape.length === 0;
  const numbers = parseNumbers(answer, isScalar);
  if (isWithinTolerance(numbers, key, tolerance)) return null;
  const recognizedFault = wrongAnswers.find((wrong) => isWithinTolerance(numbers, wrong.value, wrong.tolerance));
  if (recognizedFault) return recognizedFault;
  if (numbers.length !== key.length) return { reason: "form.shape", values: { size: shape.join(" × ") || "1" } };
  if (key.length === 1) return { reason: numbers[0] > key[0] ? "form.too_large" : "form.too_small" };
  const wrongIndexes = [...key.keys()].filter((i) => Math.abs(numbers[i] - key[i]) > tolerance);
  if (wrongIndexes.length === key.length) return { reason: "form.all_entries" };
  const entries = wrongIndexes.map((index) => formatEntryPosition(index, shape)).join(" ");
  return { reason: "form.entries", values: { entries } };
}

/**
 * Return the fault in the text `answer` to a multiple-choice part, or null if it is correct.
 * Throw if it has no letters, or a letter that is not an option.
 * @returns {?Fault}
 */
function findChoiceFault({ key, options, ordered: isOrdered, wrong: wrongAnswers }, answer, separators) {
  const normalizedAnswer = normalizeText(answer).toUpperCase();
  const letters = [...normalizedAnswer.replace(new RegExp(separators, "g"), "")];
  if (!letters.length || letters.some((letter) => !options.includes(letter))) throw new ParseError("form.letters");
  const canonicalLetters = isOrdered ? letters : [...new Set(letters)].sort();
  const choice = canonicalLetters.join("");
  if (choice === key) return null;
  if (isOrdered && choice.length !== key.length) return { reason: "form.length", values: { size: key.length } };
  return wrongAnswers.find((wrong) => wrong.letters.includes(choice));
}

/**
 * Return `results` without the named mistakes that a wrong answer to an earlier part could explain, as
 * `resolve_dependent_results` in parts.py does. Such a result refers to the earlier part instead.
 * @param {Part[]} parts
 * @param {PartResult[]} results One for each of `parts`.
 */
function resolveDependentResults(parts, results) {
  return results.map((result, index) => {
    const earlierName = parts[index].rests_on;
    const earlierResult = results[parts.findIndex((part) => part.name === earlierName)];
    const isNamedMistake = /^(mistake|seen)\./.test(result.reason);
    const hasOtherEarlierFault = earlierResult?.status === Status.WRONG && earlierResult.reason !== result.reason;
    if (!isNamedMistake || !hasOtherEarlierFault) return result;
    return { status: Status.WRONG, reason: "form.rests_on", values: { earlier: earlierName } };
  });
}

// Storage. The keys and the fields of the values are in readers' browsers, so they must not change:
//
//   svmlab/qN/round              the index of the current round
//   svmlab/qN/solved             the solved tasks, as ["ROUND/TASK", …]
//   svmlab/qN/ROUND/TASK         a form's state, as in `createTaskForm`
//   svmlab/EXERCISE              the same for a lesson's exercise
//
// For an instructor's own question or exercise, @HASH follows qN or EXERCISE: see `_get_storage_name` in rounds.py.

/** JSON values in localStorage, shared by all languages. If storage is unavailable, they last until the page closes. */
const progressStore = {
  fallbackValues: {},

  getValue(key) {
    try {
      return JSON.parse(localStorage.getItem(`svmlab/${key}`)) ?? this.fallbackValues[key];
    } catch {
      return this.fallbackValues[key];
    }
  },

  setValue(key, value) {
    this.fallbackValues[key] = value;
    try {
      localStorage.setItem(`svmlab/${key}`, JSON.stringify(value));
    } catch {
      // Storage is denied or full, and `fallbackValues` has the value.
    }
  },
};

// Forms

/** Return a new element with the DOM `properties`, and with `children`, which are nodes or plain text. */
function createFormElement(tagName, properties, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

function createPartLabel(part) {
  return createFormElement("code", { dir: "ltr" }, part.name);
}

/** Return a button of the class `action`, labelled with the message "practice.ACTION". Without `onclick`, it submits. */
function createActionButton(action, locale, onclick) {
  return createFormElement("button", {
    className: action,
    type: onclick ? "button" : "submit",
    innerHTML: locale.words[`practice.${action}`],
    onclick,
  });
}

/** Return the element that shows the PartResult of `part`: an icon, the status, and the explanation of a fault. */
function createResultBox(part, { status, reason, values }, locale) {
  const statusText = createFormElement("span", { innerHTML: locale.words[`status.${status}`] });
  const box = createFormElement("div", { className: `verdict ${status}` });
  box.append(`${STATUS_ICONS[status]} `, createPartLabel(part), " ", statusText);
  if (reason) {
    const explanation = formatMessage(locale.words[reason], values ?? {});
    box.append(createFormElement("div", { className: "reason", innerHTML: explanation }));
  }
  box.dataset.status = status;
  box.dataset.reason = reason ?? "";
  return box;
}

/** Return the labelled text input for `part`, which starts with `answer` and calls `onInput` with each new text. */
function createAnswerField(part, answer, onInput) {
  const input = createFormElement("input", {
    name: part.name,
    value: answer,
    dir: "ltr",
    autocomplete: "off",
    spellcheck: false,
    enterKeyHint: "done",
  });
  input.setAttribute("autocorrect", "off");
  input.oninput = () => onInput(input.value);
  return createFormElement("label", {}, createPartLabel(part), input);
}

/**
 * Return the form of `task`: its statement, a field for each part, and its buttons.
 * Its state is loaded from and saved to `storageKey`. `onSolved` is called after each check that finds no fault.
 */
function createTaskForm(task, { storageKey, locale, onSolved = () => {} }) {
  const state = {
    typed: {}, // the answers, by part name
    checked: false, // whether the results are shown
    hints: 0, // the number of hints shown
    solution: false, // whether the solution is shown
    ...progressStore.getValue(storageKey),
  };
  const resultsRegion = createFormElement("div", { className: "verdicts", ariaLive: "polite" });
  const hintsRegion = createFormElement("div", { className: "hints", ariaLive: "polite" });
  const solutionRegion = createFormElement("div", { className: "solution", ariaLive: "polite" });
  const hintButton = createActionButton("hint", locale, () => updateState({ hints: state.hints + 1 }));
  const solutionButton = createActionButton("solution", locale, () => updateState({ solution: !state.solution }));

  function getAnswer(part) {
    return state.typed[part.name] ?? "";
  }

  function setAnswer(part, answer) {
    updateState({ typed: { ...state.typed, [part.name]: answer }, checked: false });
  }

  function gradeParts() {
    const results = task.parts.map((part) => gradeAnswer(part, getAnswer(part), locale.separators));
    return resolveDependentResults(task.parts, results);
  }

  function renderState() {
    const results = state.checked ? gradeParts() : [];
    resultsRegion.replaceChildren(...results.map((result, index) => createResultBox(task.parts[index], result, locale)));
    const visibleHints = task.hints.slice(0, state.hints);
    hintsRegion.replaceChildren(...visibleHints.map((hint) => createFormElement("div", { innerHTML: hint })));
    hintButton.disabled = state.hints >= task.hints.length;
    solutionRegion.innerHTML = state.solution ? task.solution : "";
  }

  function updateState(changes) {
    Object.assign(state, changes);
    progressStore.setValue(storageKey, state);
    renderState();
  }

  const statement = createFormElement("div", { className: "statement", innerHTML: task.statement });
  const fields = task.parts.map((part) => createAnswerField(part, getAnswer(part), (answer) => setAnswer(part, answer)));
  const buttons = createFormElement("div", { className: "buttons" }, createActionButton("check", locale));
  if (task.hints.length) buttons.append(hintButton);
  if (task.solution) buttons.append(solutionButton);
  const form = createFormElement("form", { className: "task" });
  form.append(statement, ...fields, buttons, resultsRegion, hintsRegion, solutionRegion);
  form.onsubmit = (event) => {
    event.preventDefault();
    updateState({ checked: true });
    if (gradeParts().every(({ status }) => status === Status.RIGHT)) onSolved();
  };
  renderState();
  return form;
}

// Entry points, which the data scripts call

/** Show the form of a lesson's exercise in `container`. The data comes from `serialize_exercise` in rounds.py. */
function showExercise(container, { name, task, ...locale }) {
  container.className = "practice";
  container.append(createTaskForm(task, { storageKey: name, locale }));
}

/**
 * Show one round of a question in `container`: the stored round, or else a random one, with a button for the next.
 * The data comes from `write_rounds` in rounds.py.
 */
function showPractice(container, { name, rounds, ...locale }) {
  const roundKey = `${name}/round`;
  const solvedKey = `${name}/solved`;
  const solvedCounter = createFormElement("div", { className: "tally", role: "status" });

  function getTaskId(roundIndex, task) {
    return `${roundIndex}/${task.task}`;
  }

  function getSolvedTaskIds() {
    return progressStore.getValue(solvedKey) ?? [];
  }

  function showSolvedCount() {
    // The stored ids may include a task that the course has since dropped.
    const solvedTaskIds = new Set(getSolvedTaskIds());
    const taskIds = rounds.flatMap((tasks, roundIndex) => tasks.map((task) => getTaskId(roundIndex, task)));
    const count = taskIds.filter((taskId) => solvedTaskIds.has(taskId)).length;
    solvedCounter.innerHTML = formatMessage(locale.words["site.solved"], { count });
  }

  function recordSolvedTask(taskId) {
    const taskIds = new Set(getSolvedTaskIds()).add(taskId);
    progressStore.setValue(solvedKey, [...taskIds]);
    showSolvedCount();
  }

  /** Show the round with empty forms, even if the reader has answered it in an earlier cycle through the rounds. */
  function restartRound(roundIndex) {
    for (const task of rounds[roundIndex]) {
      progressStore.setValue(`${name}/${getTaskId(roundIndex, task)}`, {});
    }
    showRound(roundIndex);
    container.scrollIntoView();
  }

  function showRound(roundIndex) {
    progressStore.setValue(roundKey, roundIndex);
    const forms = rounds[roundIndex].map((task) => {
      const taskId = getTaskId(roundIndex, task);
      return createTaskForm(task, { storageKey: `${name}/${taskId}`, locale, onSolved: () => recordSolvedTask(taskId) });
    });
    const nextButton = createActionButton("again", locale, () => restartRound((roundIndex + 1) % rounds.length));
    const footer = createFormElement("div", { className: "buttons" }, nextButton, solvedCounter);
    container.dataset.round = roundIndex;
    container.replaceChildren(...forms, footer);
    showSolvedCount();
  }

  container.className = "practice";
  const firstRoundIndex = progressStore.getValue(roundKey) ?? Math.floor(Math.random() * rounds.length);
  showRound(firstRoundIndex % rounds.length);
}
