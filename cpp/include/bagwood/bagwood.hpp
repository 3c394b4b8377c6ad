// The whole public interface. docs/cpp.md is the guide to it.
#pragma once

#include "bagwood/error.hpp"
#include "bagwood/execution.hpp"
#include "bagwood/explain.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/inspect.hpp"
#include "bagwood/model.hpp"
#include "bagwood/quantiles.hpp"
#include "bagwood/sampler.hpp"
#include "bagwood/score.hpp"
#include "bagwood/table.hpp"
#include "bagwood/time_zone.hpp"
#include "bagwood/train.hpp"
