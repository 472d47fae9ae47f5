foreach name : [
  'bad_input',
  'capture',
  'chinook',
  'components',
  'design',
  'diagnosis',
  'examples',
  'healing',
  'journals',
  'kill',
  'live',
  'manual',
  'modules',
  'profile',
  'run',
  'scale',
  'sources',
  'targets',
  'trigger',
  'usage',
]
  python_tests += {'cli-' + name: files('test_@0@.py'.format(name))}
endforeach
