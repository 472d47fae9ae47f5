#pragma once

#include "drivers/mr-driver.h"

extern const MrDriver mr_trino_driver;
extern const MrSyntax mr_trino_syntax;
extern const MrAddressForm mr_trino_form;
