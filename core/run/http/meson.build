core_sources += files(
  'mr-api-form.c',
  'mr-console.c',
  'mr-deadline.c',
  'mr-json.c',
  'mr-operator.c',
)

# These alone see libsoup, and only its headers: mr-soup.c loads the library when it is needed.
soup = dependency('libsoup-3.0', version: '>= 3.2', include_type: 'system')
soup_sources = files(
  'mr-api.c',
  'mr-gate.c',
  'mr-http.c',
  'mr-soup.c',
)
