/* Reading ahead on a second thread. */
#pragma once

#include "base/mr-batch.h"

/* Takes @inner, and runs it a few batches ahead of the caller. The thread starts only once a batch
 * comes back full, so small inputs pay nothing. Until the result has ended or is freed, nothing
 * else may use what @inner reads from. Freeing it early waits for the batch under way. */
MrReader *mr_prefetch_new (MrReader *inner);
