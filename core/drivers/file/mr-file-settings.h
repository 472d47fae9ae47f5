/* Which properties of a datastore mean something for its kind of file or message. */
#pragma once

#include "model/mr-datastore.h"

/* Both as MrDriver.adapt_property(). */
const MrPropertySpec *mr_file_adapt_property (const MrDatastore *datastore,
                                              const MrPropertySpec *spec);
const MrPropertySpec *mr_message_adapt_property (const MrDatastore *datastore,
                                                 const MrPropertySpec *spec);
