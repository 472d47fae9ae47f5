core_sources += files(
  'mr-address.c',
  'mr-authorities.c',
  'mr-cascade.c',
  'mr-catalog-rows.c',
  'mr-driver.c',
  'mr-errand.c',
  'mr-events.c',
  'mr-file-mark.c',
  'mr-keep-alive.c',
  'mr-location.c',
  'mr-log.c',
  'mr-parameters.c',
  'mr-quoted-list.c',
  'mr-reject.c',
  'mr-resource.c',
  'mr-sql-scan.c',
  'mr-statistics.c',
)

subdir('collection')
subdir('document')
subdir('excel')
subdir('parquet')
subdir('file')
subdir('mail')
subdir('queue')
subdir('sqlite')
subdir('text')
foreach driver, library : driver_libraries
  core_dependencies += library
  subdir(driver)
endforeach
if get_option('trino').allowed()
  subdir('trino')
endif
