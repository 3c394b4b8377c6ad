#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <new>
#include <thread>

#include "base/logarithm.hpp"
#include "base/number.hpp"
#include "base/parallel.hpp"
#include "base/radix_sort.hpp"
#include "cases.hpp"

namespace bagwood::test {
namespace {

TEST(Random, IsSplitMix64) {
  Random random(1234567);  // The reference implementation's first outputs for this seed.
  EXPECT_EQ(random.next(), 6457827717110365317U);
  EXPECT_EQ(random.next(), 3203168211198807973U);
}

TEST(Logarithm, MatchesThePlatform) {
  Random random(1);
  for (int i = 0; i < 20000; ++i) {
    const double x = i % 2 == 0 ? std::exp(400 * bell(random)) : 1 + 1e-6 * bell(random);
    ASSERT_NEAR(baseline::log(x), std::log(x), 1e-15 * std::abs(std::log(x)));
  }
}

TEST(Number, FloatKeysCompareAsTheValuesDo) {
  const double values[] = {-1e300, -3.4e38, -1,    -1e-45, -1e-300,  -0.0,
                           0,      1e-300,  1e-45, 0.1,    16777217, 1e300};
  for (const double value : values) {
    const float below = float_below(Number::of(value));
    EXPECT_LE(below, value);
    EXPECT_GT(std::nextafter(below, HUGE_VALF), value);
    for (const double other : values) {
      const float threshold = float_below(Number::of(other));
      EXPECT_EQ(float_key_above(Number::of(value)) <= order_key(threshold), value <= threshold);
    }
  }
}

TEST(Number, KeepsLargeIntegersApart) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  EXPECT_TRUE(Number::of(kMost - 1) < Number::of(kMost));
  EXPECT_TRUE(Number::of(-kMost - 1) < Number::of(-kMost));
  EXPECT_TRUE(Number::of(~std::uint64_t{1}) < Number::of(~std::uint64_t{0}));
  EXPECT_TRUE(Number::of(kMost) < Number::of(0x1p63));
}

TEST(RadixSort, IsAStableSort) {
  Random random(2);
  for (const std::size_t size : {0, 1, 40, 5000}) {
    std::vector<Keyed<std::uint64_t>> entries(2 * size);
    for (std::uint32_t i = 0; i < size; ++i) entries[i] = {random.next() & 0xff000000000f0001, i};
    auto expected = entries;
    expected.resize(size);
    std::stable_sort(expected.begin(), expected.end(),
                     [](auto a, auto b) { return a.key < b.key; });
    const auto* sorted = radix_sort(entries.data(), entries.data() + size, size);
    for (std::size_t i = 0; i < size; ++i) ASSERT_EQ(sorted[i].index, expected[i].index);
  }
}

TEST(Parallel, RunsEachTaskOnce) {
  std::vector<std::atomic<int>> runs(1000);
  run_parallel(runs.size(), 7, {}, [&](Worker& worker) {
    for (std::size_t task = 0; worker.next(task);) ++runs[task];
  });
  for (const auto& count : runs) ASSERT_EQ(count, 1);
}

TEST(Parallel, AHelpersExceptionStopsTheOthersAndReachesTheCaller) {
  const auto caller = std::this_thread::get_id();
  const auto work = [&](Worker& worker) {
    if (std::this_thread::get_id() != caller) throw std::bad_alloc();
    for (;;) worker.check();
  };
  EXPECT_THROW(run_parallel(2, 2, {}, work), std::bad_alloc);
}

TEST(Parallel, ProgressCanCancelWhileTheCallerOnlyWaits) {
  const auto caller = std::this_thread::get_id();
  const Execution cancelling{2, [](std::size_t) { throw std::range_error("cancelled"); }};
  const auto work = [&](Worker& worker) {
    while (std::this_thread::get_id() != caller) worker.check();
  };
  EXPECT_THROW(run_parallel(2, 2, cancelling, work), std::range_error);
}

std::int64_t quota_with(const std::vector<std::pair<std::string, std::string>>& files,
                        bool of_memory = false) {
  const std::filesystem::path root = testing::TempDir() + "bagwood-cgroup";
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const std::int64_t quota =
      of_memory ? cgroup_memory_limit(root.string()) : cgroup_cpu_quota(root.string());
  std::filesystem::remove_all(root);
  return quota;
}

TEST(System, ReadsTheTightestCgroupQuota) {
  const std::pair<std::string, std::string> version2{"proc/self/cgroup", "0::/a/b\n"};
  EXPECT_EQ(quota_with({version2, {"sys/fs/cgroup/cpu.max", "max 100000\n"}}), 0);
  EXPECT_EQ(quota_with({version2, {"sys/fs/cgroup/cpu.max", "100000 100000\n"}}), 1);
  EXPECT_EQ(quota_with({version2,
                        {"sys/fs/cgroup/a/cpu.max", "250000 100000\n"},
                        {"sys/fs/cgroup/a/b/cpu.max", "800000 100000\n"}}),
            3);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/docker/1\n"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            2);
}

TEST(System, ReadsACgroupsLimitOnMemory) {
  const std::pair<std::string, std::string> version2{"proc/self/cgroup", "0::/a\n"};
  EXPECT_EQ(quota_with({version2, {"sys/fs/cgroup/a/memory.max", "max\n"}}, true), 0);
  EXPECT_EQ(quota_with({version2, {"sys/fs/cgroup/memory.max", "8000000000\n"}}, true),
            8'000'000'000);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "3:memory:/\n"},
                        {"sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n"}},
                       true),
            4096);
}

TEST(System, TheInstructionSetCanBeLowered) {
  {
    const ForcedIsa forced("baseline");
    EXPECT_STREQ(instruction_set(), "baseline");
  }
  const ForcedIsa forced("fastest");
  EXPECT_THROW(instruction_set(), InvalidOption);
}

}  // namespace
}  // namespace bagwood::test
