/* What a property refers to. */
#pragma once

#include "model/mr-object.h"

/* Returns: the kind of object that the value of @spec names, or MR_N_OBJECT_KINDS. */
MrObjectKind mr_property_spec_get_object_kind (const MrPropertySpec *spec);
