<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="lockstep" tests="6" failures="1" errors="0" time="7.596">
  <testsuite name="settings/passing" tests="2" failures="0" errors="0" time="3.641">
    <properties>
      <property name="lockstep.version" value="1"></property>
    </properties>
    <testcase name="settings/passing seed 1" classname="settings" time="3.641">
      <system-out>verdict: passed&#xA;trace: 4aeb183e44f3de48&#xA;await done: 3.02s&#xA;Why did done take 3.02s?&#xA;job-controller&#39;s create of pods task- failed once, at 2ms. Its next write came 1.00s later and worked, at 1.00s. Behind it: the fault &#34;refused&#34; (error from 0s, never healed). The answer: 500 Internal error occurred: injected by fault &#34;refused&#34;&#xA;Simulated time is timers, back-offs and modelled network latency; it holds no CPU time.</system-out>
    </testcase>
    <testcase name="settings/passing budget for max of done" classname="settings" time="0.000"></testcase>
  </testsuite>
  <testsuite name="settings/failing" tests="2" failures="1" errors="0" time="3.580">
    <properties>
      <property name="lockstep.version" value="1"></property>
    </properties>
    <testcase name="settings/failing seed 1" classname="settings" time="3.580">
      <failure type="failed" message="the check is not true">verdict: failed&#xA;trace: 165bfa21378304bd&#xA;at: twice (settings.yaml:20)&#xA;problem: the check is not true&#xA;expected: job/task: {&#34;status&#34;:{&#34;succeeded&#34;:2}}&#xA;found: job/task: status.succeeded is 1&#xA;replay: lockstep run settings.yaml --variant failing --seed 1&#xA;await done: 3.02s&#xA;Why did done take 3.02s?&#xA;job-controller&#39;s create of pods task- failed once, at 2ms. Its next write came 1.00s later and worked, at 1.00s. Behind it: the fault &#34;refused&#34; (error from 0s, never healed). The answer: 500 Internal error occurred: injected by fault &#34;refused&#34;&#xA;Why did twice fail?&#xA;job-controller&#39;s create of pods task- failed once, at 2ms. Its next write came 1.00s later and worked, at 1.00s. Behind it: the fault &#34;refused&#34; (error from 0s, never healed). The answer: 500 Internal error occurred: injected by fault &#34;refused&#34;&#xA;Simulated time is timers, back-offs and modelled network latency; it holds no CPU time.</failure>
    </testcase>
    <testcase name="settings/failing budget for max of done" classname="settings" time="0.000"></testcase>
  </testsuite>
  <testsuite name="settings/known" tests="2" failures="0" errors="0" time="0.375">
    <properties>
      <property name="lockstep.version" value="1"></property>
    </properties>
    <testcase name="settings/known seed 1" classname="settings" time="0.375">
      <system-out>verdict: reproduced&#xA;trace: 9c572c513b651cd3&#xA;at: twice (settings.yaml:20)&#xA;problem: the check is not true&#xA;expected: job/task: {&#34;status&#34;:{&#34;succeeded&#34;:2}}&#xA;found: job/task: status.succeeded is 1&#xA;replay: lockstep run settings.yaml --variant known --seed 1&#xA;await done: 3.02s&#xA;Why did done take 3.02s?&#xA;job-controller&#39;s create of pods task- failed once, at 2ms. Its next write came 1.00s later and worked, at 1.00s. Behind it: the fault &#34;refused&#34; (error from 0s, never healed). The answer: 500 Internal error occurred: injected by fault &#34;refused&#34;&#xA;Why did twice fail?&#xA;job-controller&#39;s create of pods task- failed once, at 2ms. Its next write came 1.00s later and worked, at 1.00s. Behind it: the fault &#34;refused&#34; (error from 0s, never healed). The answer: 500 Internal error occurred: injected by fault &#34;refused&#34;&#xA;Simulated time is timers, back-offs and modelled network latency; it holds no CPU time.</system-out>
    </testcase>
    <testcase name="settings/known budget for max of done" classname="settings" time="0.000"></testcase>
  </testsuite>
</testsuites>
