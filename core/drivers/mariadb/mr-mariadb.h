/* MariaDB, through Connector/C: mariadb://user@host:port/database?option=value */
#pragma once

#include "drivers/mr-driver.h"

extern const MrDriver mr_mariadb_driver;
extern const MrAddressForm mr_mariadb_form;
