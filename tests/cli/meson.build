foreach name : [
  'bad_input',
  'chinook',
  'components',
  'design',
  'examples',
  'manual',
  'modules',
  'run',
  'sources',
  'targets',
  'scale', 'usage',
]
  python_tests += {'cli-' + name: files('test_@0@.py'.format(name))}
endforeach
