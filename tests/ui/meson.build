ui_tests = [
  'canvas',
  'connections',
  'data',
  'editors',
  'monitor',
  'operations',
  'query',
  'review',
  'shell',
  'warehouse',
]
foreach name : ui_tests
  python_tests += {'ui-' + name: files('test_@0@.py'.format(name))}
endforeach
