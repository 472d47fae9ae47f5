/* Which properties of a datastore mean something for its kind of file. */
#pragma once

#include "model/mr-datastore.h"

/* As MrDriver.adapt_property(). */
const MrPropertySpec *mr_file_adapt_property (const MrDatastore *datastore,
                                              const MrPropertySpec *spec);
