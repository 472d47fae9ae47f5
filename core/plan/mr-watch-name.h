/* The name of the watch on a target, from its group's id and its index. */
#pragma once

#define MR_WATCH_NAME "mr_%s_watch_%u"
