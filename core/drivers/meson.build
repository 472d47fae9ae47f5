core_sources += files(
)

subdir('file')
subdir('sqlite')
