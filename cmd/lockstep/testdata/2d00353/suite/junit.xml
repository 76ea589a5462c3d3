<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="lockstep" tests="6" failures="2" errors="0" time="7200.000">
  <testsuite name="example.com/m" tests="6" failures="2" errors="0" time="7200.000">
    <properties>
      <property name="lockstep.version" value="1"></property>
    </properties>
    <testcase name="TestSleeps" classname="example.com/m seed 1" time="3600.000"></testcase>
    <testcase name="TestFails" classname="example.com/m seed 1" time="0.000">
      <failure type="failed" message="m_test.go:9: got 3, want 2">m_test.go:9: got 3, want 2&#xA;at: m_test.go:9&#xA;replay: lockstep test --seed 1 .</failure>
    </testcase>
    <testcase name="TestSkips" classname="example.com/m seed 1" time="0.000">
      <skipped></skipped>
    </testcase>
    <testcase name="TestSleeps" classname="example.com/m seed 2" time="3600.000"></testcase>
    <testcase name="TestFails" classname="example.com/m seed 2" time="0.000">
      <failure type="failed" message="m_test.go:9: got 3, want 2">m_test.go:9: got 3, want 2&#xA;at: m_test.go:9&#xA;replay: lockstep test --seed 2 .</failure>
    </testcase>
    <testcase name="TestSkips" classname="example.com/m seed 2" time="0.000">
      <skipped></skipped>
    </testcase>
  </testsuite>
</testsuites>
