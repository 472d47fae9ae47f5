foreach name : [
  'agent',
  'alerts',
  'auditing',
  'bad_input',
  'capture',
  'chinook',
  'components',
  'design',
  'diagnosis',
  'dimension_rules',
  'dimensions',
  'documents',
  'drop_folder',
  'examples',
  'excel',
  'failover',
  'healing',
  'http_api',
  'journals',
  'kill',
  'kill_servers',
  'lineage',
  'live',
  'manual',
  'mariadb',
  'mariadb_capture',
  'modules',
  'odbc',
  'optimiser',
  'placement',
  'postgresql',
  'postgresql_log',
  'postgresql_log_live',
  'postgresql_streams',
  'profile',
  'queries',
  'query_servers',
  'recycling',
  'review',
  'rules',
  'retail',
  'run',
  'scale',
  'server_targets',
  'sources',
  'targets',
  'workflows',
  'trigger',
  'trigger_postgresql',
  'trino',
  'usage',
  'virtual',
  'warehouse',
  'write_through',
  'xml',
]
  python_tests += {'cli-' + name: files('test_@0@.py'.format(name))}
endforeach

if gmime.found()
  python_tests += {'cli-text_and_mail': files('test_text_and_mail.py')}
endif

if 'rabbitmq' in driver_libraries and 'kafka' in driver_libraries
  python_tests += {'cli-queues': files('test_queues.py')}
  python_tests += {'cli-outbox': files('test_outbox.py')}
endif
