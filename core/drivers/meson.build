core_sources += files(
  'mr-driver.c',
  'mr-location.c',
)

subdir('file')
subdir('sqlite')
