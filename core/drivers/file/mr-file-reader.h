/* The rows of all the files of a datastore, typed. */
#pragma once

#include "drivers/mr-driver.h"

/* The driver's read(). The result shares nothing with its arguments, so any thread can run it. */
MrReader *mr_file_reader_new (MrSession *session, const MrDatastore *table,
                              const GPtrArray *columns, GError **error);
