"""The notebooks of the built-in lessons."""

from svmlab.material.course_material import CourseMaterial
from svmlab.utils.course_files import get_lesson_name


def list_lesson_files(lang):
    return CourseMaterial().list_lesson_files(lang)


def find_lesson_file(name, lang):
    files_by_name = {get_lesson_name(file): file for file in list_lesson_files(lang)}
    return files_by_name[name]
