/* The children of a <test>. Private to core/store. */
#pragma once

#include "model/mr-mapping-test.h"
#include "store/mr-xml.h"

void mr_mapping_test_write (GString *xml, const MrMappingTest *test);
gboolean mr_mapping_test_read (const MrElement *root, MrMappingTest *test, GError **error);
