/* A small shop, and mappings over it written one component to a line. */
#pragma once

#include "model/mr-analysis.h"

MrProject *mr_test_shop_new (void);

/* Each line is "KIND NAME [INPUT…]", then any number of "|PROPERTY=VALUE", "|ROLE NAME=TEXT" and
 * "|ROLE=TEXT". The sources c, o, l and e (customers, orders, lines and events, which have no key)
 * are added where they are used. */
MrMapping *mr_test_mapping_new (const char *name, const char *lines);
/* Analyses the mapping "m" in the shop. */
MrAnalysis *mr_test_analyse (const char *lines);
const MrNode *mr_test_get_last_node (const MrAnalysis *analysis);
