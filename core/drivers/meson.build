core_sources += files(
  'mr-driver.c',
  'mr-file-mark.c',
  'mr-location.c',
)

subdir('file')
subdir('sqlite')
