// The whole public interface. docs/cpp.md is the guide to it.
#pragma once

#ifdef _MSC_VER
#error "With MSVC, use bagwood's C interface: include <bagwood/bagwood.h> and link bagwood_c.dll."
#endif

#include "bagwood/auto_forest.hpp"
#include "bagwood/derived.hpp"
#include "bagwood/error.hpp"
#include "bagwood/execution.hpp"
#include "bagwood/explain.hpp"
#include "bagwood/flat_tree.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/honest.hpp"
#include "bagwood/inspect.hpp"
#include "bagwood/isolation.hpp"
#include "bagwood/model.hpp"
#include "bagwood/quantiles.hpp"
#include "bagwood/query.hpp"
#include "bagwood/raw_table.hpp"
#include "bagwood/sampler.hpp"
#include "bagwood/schema.hpp"
#include "bagwood/score.hpp"
#include "bagwood/survival.hpp"
#include "bagwood/table.hpp"
#include "bagwood/time_zone.hpp"
#include "bagwood/train.hpp"
#include "bagwood/weights.hpp"
