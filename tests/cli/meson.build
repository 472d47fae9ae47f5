foreach name : ['design', 'examples', 'run', 'usage']
  python_tests += {'cli-' + name: files('test_@0@.py'.format(name))}
endforeach
