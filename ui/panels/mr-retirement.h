/* Clearing up after a mapping that has been removed or made virtual, as the runner does. */
#pragma once

#include "common/mr-document.h"

/* Once the run of @mapping has ended, drops the state that is kept for it and unsubscribes it, on a
 * worker. @before is the project that still stored its rows. */
void mr_retirement_start (MrDocument *document, const MrProject *before, const MrMapping *mapping);
