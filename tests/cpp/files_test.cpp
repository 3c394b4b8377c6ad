#include "base/files.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "bagwood/bagwood.h"
#include "exercise.hpp"

#ifndef _WIN32
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace bagwood::test {
namespace {

namespace fs = std::filesystem;

class Files : public testing::Test {
 protected:
  Files() { fs::create_directories(folder); }
  ~Files() override { fs::remove_all(folder); }

  std::ptrdiff_t files() const { return std::distance(fs::directory_iterator(folder), {}); }

  const fs::path folder = fs::temp_directory_path() / "bagwood-files" +=
      testing::UnitTest::GetInstance()->current_test_info()->name();
  const fs::path path = folder / "model";
};

std::string text_of(const Contents& contents) {
  return {static_cast<const char*>(contents.memory.get()), contents.size};
}

TEST_F(Files, APathMayBeAnyUnicode) {
  const fs::path wide = folder / fs::u8path("forêt-森-🌲.bagwood");
  const Model model = small_model(1);
  model.save(wide);
  EXPECT_EQ(fs::directory_iterator(folder)->path().filename(), wide.filename());
  EXPECT_TRUE(Model::load(wide).to_bytes() == model.to_bytes());
  bagwood_model* from_c = nullptr;
  EXPECT_EQ(bagwood_load(wide.u8string().c_str(), 1, &from_c), 0);
  bagwood_free(from_c);
}

TEST_F(Files, AFileThatIsOpenOrMappedCanBeReplaced) {
  replace_file(path, "first\r\n\x1a");
  {
    const Contents mapped = InputFile(path).map();
    replace_file(path, "second");
    const InputFile open(path);
    replace_file(path, "third");
    EXPECT_EQ(text_of(mapped), "first\r\n\x1a");
    EXPECT_EQ(text_of(open.read()), "second");
  }
  replace_file(path, "fourth");
  EXPECT_EQ(text_of(InputFile(path).read()), "fourth");
  EXPECT_EQ(files(), 1);
}

TEST_F(Files, AnErrorNamesTheCallersPathAndCause) {
  const auto failure_of = [](const auto& call) {
    try {
      call();
    } catch (const fs::filesystem_error& error) {
      return std::pair(error.path1(), error.code());
    }
    return std::pair(fs::path(), std::error_code());
  };
  const auto absent = std::make_error_code(std::errc::no_such_file_or_directory);
  EXPECT_EQ(failure_of([&] { Model::load(path); }), std::pair(path, absent));
  EXPECT_EQ(failure_of([&] { replace_file(path / "in", ""); }), std::pair(path / "in", absent));
  EXPECT_EQ(failure_of([&] { replace_file(folder, ""); }).second, std::errc::is_a_directory);
  EXPECT_EQ(files(), 0);
}

TEST(System, KnowsItsMemoryAndCores) {
  EXPECT_NO_THROW(require_memory(1e8, "A little"));
  EXPECT_THROW(require_memory(1e15, "A petabyte"), TooLarge);
  EXPECT_GE(cores_in_affinity(), 1);
  EXPECT_LE(cores_in_affinity(), static_cast<int>(std::thread::hardware_concurrency()));
}

#ifndef _WIN32

TEST_F(Files, LinksAreFollowedEvenToAFileThatIsNotThereYet) {
  fs::create_symlink("model", folder / "near");
  fs::create_symlink("near", folder / "far");
  for (const char* text : {"created", "replaced"}) {
    replace_file(folder / "far", text);
    EXPECT_EQ(text_of(InputFile(path).read()), text);
  }
  fs::create_symlink("loop", folder / "loop");
  EXPECT_THROW(replace_file(folder / "loop", ""), fs::filesystem_error);
}

TEST_F(Files, TheOwnerGroupAndModeAreKeptOrNobodyGains) {
  if (geteuid() != 0) GTEST_SKIP() << "Only root can give a file away.";
  const auto access = [&] {
    struct stat status{};
    stat(path.c_str(), &status);
    return std::vector<unsigned>{status.st_uid, status.st_gid, status.st_mode & 0777U};
  };
  replace_file(path, "first");
  ASSERT_EQ(chown(path.c_str(), 1234, 5678) | chmod(path.c_str(), 0640), 0);
  replace_file(path, "by root");
  EXPECT_EQ(access(), (std::vector<unsigned>{1234, 5678, 0640}));

  fs::permissions(folder, fs::perms::all);
  ASSERT_EQ(seteuid(1234), 0);
  EXPECT_NO_THROW(replace_file(path, "by an owner who is not in the group"));
  ASSERT_EQ(seteuid(0), 0);
  EXPECT_EQ(access(), (std::vector<unsigned>{1234, getegid(), 0600}));
}

#endif

}  // namespace
}  // namespace bagwood::test
