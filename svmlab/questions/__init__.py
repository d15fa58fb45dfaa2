"""The question engine: generates a variant for each student, renders its tasks and grades the answers.

It is independent of the subject. The questions are in the search paths of registry.py.

- Defining a question: parts.py, functions.py, variant.py and random_generator.py.
- Finding one: registry.py, directories.py, message_files.py and messages.py.
- Validating one: audit.py and message_audit.py.
- Telling versions apart: dependencies.py, source_files.py, stamps.py, availability.py and comparison.py.
- Grading an answer: answer_extraction.py and answer_parsing.py, with the types of answers.py and results.py.
- Showing one: presentation.py, figures.py and serialization.py; notebook_api.py, practice.py and
  stale_variables.py in a notebook.

This file imports nothing, so that the sandbox's worker can load the modules that hold no answer key and no others:
answers, answer_extraction, parameters, start and student_ids.
"""
