include(Embed.cmake)

skiff_library(lessons skiff::client skiff::net)
skiff_embed(skiff_lessons skiff::lessons::BuiltinLessonFiles builtin/*.yaml)
skiff_embed(skiff_lessons skiff::lessons::ExerciseFiles exercise/*.sh)
skiff_tests(lessons skiff::lessons)
